#include "core/problem/regression.h"

#include <set>

#include "Eigen/Eigenvalues"
#include "core/problem/answer.h"
#include "tests/support.h"

namespace bezmap {
namespace {

Vector Scales(const Matrix& columns) {
  return (columns.colwise() - columns.rowwise().mean())
      .array()
      .square()
      .rowwise()
      .mean()
      .sqrt();
}

// Accelerated proximal gradient on the problem as the docs state it, sharing no
// code with the solver. Returns coefficients in the data's units.
Vector SlowSolve(const Matrix& columns, double target_scale, bool standardize,
                 double l1, double l2, const Vector& group_strengths,
                 double epsilon) {
  const Index p = columns.rows() - 1;
  const auto n = static_cast<double>(columns.cols());
  const Matrix centred = columns.colwise() - columns.rowwise().mean();
  const Vector units =
      standardize ? Vector(Scales(columns).head(p)) : Vector::Ones(p);
  const Matrix x = units.cwiseInverse().asDiagonal() * centred.topRows(p);
  Eigen::MatrixXd hessian = x * x.transpose() / n;
  hessian.diagonal() +=
      (epsilon * hessian.diagonal().array() + l2).matrix().eval();
  const Vector pull = x * centred.row(p).transpose() / (n * target_scale);
  const double step =
      1 / hessian.selfadjointView<Eigen::Lower>().operatorNorm();
  Vector beta = Vector::Zero(p);
  Vector ahead = beta;
  for (int i = 0, streak = 0; i < 200000; ++i) {
    Vector next = ahead - step * (hessian * ahead - pull);
    next = next.array().sign() * (next.array().abs() - step * l1).max(0);
    for (Index g = 0; g < group_strengths.size(); ++g) {
      auto group = next(Eigen::seq(g, p - 1, group_strengths.size()));
      group *= std::max(
          0.0, 1 - step * group_strengths[g] / (group.norm() + 1e-300));
    }
    if ((next - ahead).norm() < 1e-14) break;
    streak = (ahead - next).dot(next - beta) > 0 ? 0 : streak + 1;
    ahead = next + streak / (streak + 3.0) * (next - beta);
    beta = next;
  }
  return beta.cwiseQuotient(units) * target_scale;
}

TEST(RegressionTest, AgreesWithAPlainSolverOnEveryFace) {
  for (const auto& [rows, features] :
       {std::pair{80, 12}, {150, 48}, {20, 48}}) {
    for (const bool standardize : {true, false}) {
      const Dataset data = PlantedData(rows, features, rows);
      const Builtin builtin =
          MakeBuiltin(data, "l1,l2,group", 12, false, standardize);
      const double unit = standardize ? Scales(ColumnsOf(data))[features] : 1;
      for (unsigned face = rows > features ? 0 : 1; face < 8; ++face) {
        SCOPED_TRACE(testing::Message()
                     << rows << " rows, face " << face << ", " << standardize);
        const Eigen::Vector3d ratios(0.04 * (face & 1U), 0.1 * (face & 2U),
                                     0.01 * (face & 4U));
        const Vector weight = WeightOfRatios(ratios);
        const Vector expected = SlowSolve(
            ColumnsOf(data), unit, standardize, ratios[0], ratios[1],
            Vector::Constant(12, ratios[2] * std::sqrt(features / 12)), 1e-6);
        const Vector solution = SolveAt(builtin, weight).solution;
        EXPECT_TRUE(solution.isApprox(expected, 1e-6));
        EXPECT_TRUE(((solution.array() == 0) == (expected.array() == 0)).all());
      }
    }
  }
}

TEST(RegressionTest, GivesEachGroupItsOwnWeight) {
  const Dataset data = PlantedData(60, 9, 1);
  const Eigen::Vector3d ratios(0.02, 2, 0);
  const Vector weight = WeightOfRatios(ratios);
  const Vector solution =
      SolveAt(MakeBuiltin(data, "group-lasso", 3, true), weight).solution;
  EXPECT_TRUE(
      solution.isApprox(SlowSolve(ColumnsOf(data), Scales(ColumnsOf(data))[9],
                                  true, 0, 0, ratios, 1e-6),
                        1e-6));
  EXPECT_EQ(solution[1], 0);
}

TEST(RegressionTest, CrossValidationEqualsSolvingEachFoldAfresh) {
  for (const auto& [rows, features] : {std::pair{63, 6}, {23, 30}}) {
    const Dataset data = PlantedData(rows, features, 5);
    const Vector weight = WeightOfRatios(Eigen::Vector2d(0.05, 0.1));
    Vector errors(5);
    Vector shares(5);
    for (int fold = 0; fold < 5; ++fold) {
      std::vector<int> kept;
      std::vector<int> held;
      for (int i = 0; i < rows; ++i)
        (data.folds[i] == fold ? held : kept).push_back(i);
      const Matrix split = ColumnsOf(data)(Eigen::all, kept);
      Vector recipe(features + 1);
      recipe << SlowSolve(split, Scales(ColumnsOf(data))[features], true, 0.05,
                          0.1, {}, 1e-6),
          -1;
      const Matrix centred =
          ColumnsOf(data)(Eigen::all, held).colwise() - split.rowwise().mean();
      errors[fold] = (recipe.transpose() * centred).array().square().mean();
      shares[fold] = static_cast<double>(held.size()) / rows;
    }
    const Answer answer = SolveAt(MakeBuiltin(data), weight);
    const double mean = shares.dot(errors);
    EXPECT_NEAR(answer.cv_mean / mean, 1, 1e-6);
    EXPECT_NEAR(
        answer.cv_se /
            std::sqrt(shares.dot((errors.array() - mean).square().matrix()) /
                      4),
        1, 1e-5);
  }
}

// Degrees of freedom are the sum of each fitted value's slope in its own
// target.
TEST(RegressionTest, FreedomIsTheDivergenceOfTheFit) {
  for (const Index features : {8, 40}) {
    for (const Eigen::Vector3d& ratios :
         {Eigen::Vector3d(0.1, 0, 0), {0, 0.7, 0}, {0.02, 0.3, 0.05}}) {
      const Dataset data = PlantedData(20, features, 7);
      const Vector weight = WeightOfRatios(ratios);
      const auto build = [](const Dataset& from) {
        return MakeBuiltin(from, "l1,l2,group", 4, false, false);
      };
      const Answer before = SolveAt(build(data), weight);
      double divergence = 0;
      for (Index i = 0; i < 20; ++i) {
        Dataset moved = data;
        moved.targets(0, i) += 1e-3;
        const Answer after = SolveAt(build(moved), weight);
        divergence +=
            (after.intercepts[0] - before.intercepts[0] +
             (after.solution - before.solution).dot(data.dense.col(i))) /
            1e-3;
      }
      EXPECT_NEAR(
          build(data).regression->Solve({weight}, {})->degrees_of_freedom + 1,
          divergence, 0.02);
    }
  }
}

TEST(RegressionTest, AiccFollowsItsFormulaAndSkipsSaturatedModels) {
  const Dataset data = PlantedData(40, 5, 8);
  const Answer fit = SolveAt(MakeBuiltin(data), Eigen::Vector3d(1, 0, 0));
  const double squared_error =
      ((fit.solution.transpose() * data.dense - data.targets).array() +
       fit.intercepts[0])
          .square()
          .mean();
  EXPECT_NEAR(fit.aicc,
              40 * std::log(2 * std::numbers::pi * squared_error) + 40 + 14 +
                  112.0 / 32,
              1e-3);
  EXPECT_TRUE(std::isnan(
      SolveAt(MakeBuiltin(PlantedData(10, 7, 8)), Eigen::Vector3d(1, 0, 0))
          .aicc));
}

TEST(RegressionTest, LambdaMaxIsWhereTheNullModelBegins) {
  for (const char* penalty : {"lasso", "group"}) {
    const Builtin builtin =
        MakeBuiltin(PlantedData(50, 9, 9), penalty, penalty[0] == 'g' ? 4 : 0);
    const Vector top = Vector::Constant(1, builtin.spec.problem->lambda_max[0]);
    EXPECT_EQ(SolveAt(builtin, WeightOfRatios(top)).nonzero, 0);
    EXPECT_GT(SolveAt(builtin, WeightOfRatios(0.999 * top)).nonzero, 0);
    EXPECT_EQ(SolveAt(builtin, Eigen::Vector2d(0, 1)).nonzero, 0);
  }
}

TEST(RegressionTest, ConvergesOnNearlySingularProblems) {
  for (const auto& [rows, features] : {std::pair{20, 500}, {100, 40}}) {
    Dataset data = PlantedData(rows, features, 10);
    data.dense.row(1) = data.dense.row(0);
    data.dense.row(3) = data.dense.row(2) + 1e-3 * data.dense.row(3);
    for (const Builtin& builtin :
         {MakeBuiltin(data), MakeBuiltin(data, "group-lasso", 10)}) {
      for (const double sparse : {0.0, 1e-7, 1e-4, 1e-2}) {
        const auto sample = builtin.regression->Solve(
            {WeightOfRatios(Eigen::Vector2d(sparse, 0))}, {});
        ASSERT_THAT(sample, IsOk()) << rows << " rows at " << sparse;
        EXPECT_LT(sample->objectives[0], 0.5);  // The null model's loss.
      }
    }
  }
}

TEST(RegressionTest, IgnoresConstantColumnsAndRescaledOnes) {
  const Vector weight = Eigen::Vector3d(0.9, 0.05, 0.05);
  for (const Index rows : {50, 5}) {
    Dataset plain = PlantedData(rows, 6, 11);
    Dataset odd{Matrix(7, rows), plain.targets, plain.folds};
    odd.dense << plain.dense, Matrix::Constant(1, rows, 0.1);
    odd.dense.row(0).array() += 1e9;
    odd.dense.row(2) *= 1e-6;
    const Answer expected =
        SolveAt(MakeBuiltin(plain, "group-lasso", 3), weight);
    Answer answer = SolveAt(MakeBuiltin(odd, "group-lasso", 3), weight);
    EXPECT_EQ(answer.solution[6], 0);
    answer.solution[2] *= 1e-6;
    EXPECT_TRUE(answer.solution.head(6).isApprox(expected.solution, 1e-5));
    EXPECT_NEAR(answer.cv_mean / expected.cv_mean, 1, 1e-5);
  }
}

TEST(FoldsTest, AreEvenKeepUnitsWholeAndFollowTheSeed) {
  std::vector<int> units(90);
  for (int i = 0; i < 90; ++i) units[i] = i % 30;
  const std::vector<int> folds = AssignFolds(units, 5, 1).value();
  for (int i = 0; i < 90; ++i) EXPECT_EQ(folds[i], folds[i % 30]);
  for (int fold = 0; fold < 5; ++fold)
    EXPECT_EQ(std::ranges::count(folds, fold), 18);
  EXPECT_NE(folds, AssignFolds(units, 5, 2).value());
  EXPECT_THAT(AssignFolds({0, 1, 2}, 10, 0),
              FailsWith("only 3 rows for 10 folds"));
}

}  // namespace

}  // namespace bezmap
