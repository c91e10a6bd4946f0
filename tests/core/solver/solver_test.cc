// Properties that hold for every loss and penalty.

#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "core/loss/measure.h"
#include "core/solver/newton_system.h"
#include "core/solver/proximal_newton.h"
#include "core/solver/quadratic.h"
#include "tests/support.h"

namespace bezmap {
namespace {

using Message = v1::BuiltinProblem;

struct Case {
  Message::Family family;
  const char* penalty;
  bool per_group = false;

  friend std::ostream& operator<<(std::ostream& out, const Case& printed) {
    return out << Message::Family_Name(printed.family) << " "
               << printed.penalty;
  }
};

std::vector<Case> AllCases(bool with_classes) {
  std::vector<Case> cases;
  for (int family = Message::FAMILY_GAUSSIAN; family <= Message::FAMILY_HUBER;
       ++family) {
    if (family == Message::FAMILY_BINOMIAL && !with_classes) continue;
    for (const char* penalty :
         {"elastic-net", "sparse-group-lasso", "fused-lasso", "smooth-lasso",
          "group-ridge", "l1,fused,smooth", "group,smooth"}) {
      cases.push_back({static_cast<Message::Family>(family), penalty,
                       penalty == std::string("group-ridge")});
    }
  }
  return cases;
}

class SolverTest : public testing::TestWithParam<Case> {
 protected:
  // Half the entries are zero.
  static Dataset Data(Index rows, Index features) {
    Dataset data = PlantedData(rows, features, rows + features);
    Random random(1);
    Matrix& x = data.dense;
    x.array() -= 3;
    for (Index j = 1; j < features; ++j) {
      for (double& entry : x.row(j)) entry *= random.Below(2);
    }
    for (double& y : data.targets.row(0)) {
      if (GetParam().family == Message::FAMILY_BINOMIAL) y = y > 3 ? 1 : 0;
      if (GetParam().family == Message::FAMILY_POISSON)
        y = std::floor(std::exp(y / 5));
      if (GetParam().family == Message::FAMILY_GAMMA) y = std::exp(y / 5);
    }
    return data;
  }

  static bool IsGrouped() {
    return absl::StrContains(GetParam().penalty, "group");
  }

  static Builtin Build(const Dataset& data, bool standardize = true,
                       Message problem = {}) {
    problem.set_family(GetParam().family);
    if (GetParam().family == Message::FAMILY_BINOMIAL)
      Assign(std::array{"a", "b"}, problem.mutable_classes());
    return MakeBuiltin(data, GetParam().penalty, IsGrouped() ? 3 : 0,
                       GetParam().per_group, standardize, std::move(problem));
  }

  static Vector Weight(const Builtin& builtin, double ratio = 0.02) {
    return WeightOfRatios(
        Vector::Constant(builtin.spec.problem->objectives() - 1, ratio));
  }

  static void ExpectSame(const Dataset& one, const Dataset& other) {
    const Builtin builtin = Build(one);
    const Answer a = SolveAt(builtin, Weight(builtin));
    const Answer b = SolveAt(Build(other), a.weight);
    EXPECT_GT(a.nonzero, 0);
    EXPECT_EQ(a.nonzero, b.nonzero);
    EXPECT_TRUE(a.solution.isApprox(b.solution, 1e-6));
    EXPECT_NEAR(a.intercepts[0], b.intercepts[0], 1e-6);
    EXPECT_NEAR(a.cv_mean / b.cv_mean, 1, 1e-6);
    EXPECT_NEAR(a.cv_se / b.cv_se, 1, 1e-5);
    if (!std::isnan(a.aicc) || !std::isnan(b.aicc)) {
      EXPECT_NEAR(a.aicc / b.aicc, 1, 1e-4);
    }
  }
};

Dataset AsSparse(const Dataset& dense) {
  Dataset data = dense;
  data.dense = {};
  for (Index j = 0; j < dense.features(); ++j) {
    for (int i = 0; i < dense.rows(); ++i) {
      if (dense.dense(j, i) == 0) continue;
      data.sparse.rows.push_back(i);
      data.sparse.values.push_back(dense.dense(j, i));
    }
    data.sparse.starts.push_back(static_cast<int>(data.sparse.rows.size()));
  }
  return data;
}

TEST_P(SolverTest, SparseDataGivesWhatDenseDataDoes) {
  for (const Dataset& data : {Data(150, 9), Data(30, 72)})
    ExpectSame(data, AsSparse(data));
}

// Sparse data takes no short cuts in single precision, so it is the reference.
TEST_P(SolverTest, RoughSolvesOfWideDataKeepTheirAccuracyFromAnyStart) {
  Dataset data = Data(40, 150);
  data.weights = Vector::LinSpaced(40, 0, 3);
  const Builtin dense = Build(data);
  const Builtin sparse = Build(AsSparse(data));
  Random random(2);
  for (const double ratio : {0.1, 0.005}) {
    const Task task{Weight(dense, ratio)};
    const Sample exact = sparse.regression->Solve(task, {}).value();
    for (const double size : {0.0, 0.01, 3.0}) {
      SCOPED_TRACE(testing::Message() << ratio << " from " << size);
      const Vector start = size * NormalMatrix(150, 1, random);
      const Sample rough =
          dense.regression
              ->Solve({.weight = task.weight, .accuracy = 1e-3}, start)
              .value();
      // The accuracy is an estimate, and the folds get ten times as much.
      EXPECT_LE((rough.solution - exact.solution).norm(),
                3e-3 * exact.solution.norm());
      EXPECT_TRUE(rough.fold_losses.isApprox(exact.fold_losses, 0.03));
      EXPECT_NEAR(rough.intercepts[0], exact.intercepts[0], 0.01);
    }
  }
}

TEST_P(SolverTest, WholeWeightsRepeatOrDeleteRows) {
  Dataset weighted = Data(60, 9);
  weighted.weights.resize(60);
  std::vector<int> rows;
  Dataset repeated;
  for (int i = 0; i < 60; ++i) {
    weighted.weights[i] = i % 3;
    rows.insert(rows.end(), i % 3, i);
    repeated.folds.insert(repeated.folds.end(), i % 3, weighted.folds[i]);
  }
  repeated.dense = weighted.dense(Eigen::all, rows);
  repeated.targets = weighted.targets(Eigen::all, rows);
  ExpectSame(weighted, repeated);
}

TEST_P(SolverTest, AnExtremeHeldOutRowLeavesItsFoldsFitAlone) {
  // With the extreme row weighing nothing, the fold's error shows only its fit.
  Dataset plain = Data(60, 6);
  plain.weights.setOnes(60);
  plain.weights[7] = 1e-300;
  Dataset wild = plain;
  wild.dense.col(7).head(6).setConstant(1e12);
  Message problem;
  if (GetParam().family == Message::FAMILY_HUBER) problem.set_huber_delta(2);
  const auto fold_loss = [&](const Dataset& data) {
    const Builtin builtin = Build(data, true, problem);
    return builtin.regression->Solve({Weight(builtin)}, {})->fold_losses[2];
  };
  EXPECT_NEAR(fold_loss(wild) / fold_loss(plain), 1, 1e-7);
}

TEST_P(SolverTest, ConvergesOnEveryFaceOfWideAndCollinearData) {
  for (const auto& [rows, features] : {std::pair{20, 120}, {80, 12}}) {
    Dataset data = Data(rows, features);
    data.dense.row(1) = data.dense.row(0);
    data.dense.row(3) = data.dense.row(2) + 0.04 * data.dense.row(3);
    const Builtin builtin = Build(data);
    const Index objectives = builtin.spec.problem->objectives();
    const double null_loss =
        SolveAt(builtin, Vector::Unit(objectives, 1)).objectives[0];
    for (unsigned face = 1; face < 1U << objectives; ++face) {
      for (const double ratio : {1e-4, 0.05, 300.0}) {
        Vector weight(objectives);
        for (unsigned m = 0; m < objectives; ++m)
          weight[m] = (face >> m & 1U) * (m == 0 ? 1 : ratio);
        const auto sample =
            builtin.regression->Solve({weight / weight.sum()}, {});
        ASSERT_THAT(sample, IsOk())
            << rows << " rows at " << weight.transpose();
        EXPECT_LE(sample->objectives[0], null_loss + 1e-12);
        EXPECT_TRUE(sample->fold_losses.allFinite());
      }
    }
  }
}

// Degrees of freedom sum each fitted mean's slope in its own target. Gamma's
// link is not canonical, so there each slope counts y / mean times.
// Classes cannot be nudged.
using NumericTargetTest = SolverTest;

TEST_P(NumericTargetTest, FreedomIsTheDivergenceOfTheFit) {
  const Dataset data = Data(30, 9);
  Message problem;
  if (GetParam().family == Message::FAMILY_HUBER) problem.set_huber_delta(2);
  if (!IsGrouped())
    problem.mutable_penalties()->mutable_upper()->Resize(9, 0.1);
  const Builtin builtin = Build(data, false, problem);
  const Vector weight = Weight(builtin, 0.05);

  const auto fitted = [&](const Dataset& from) {
    const Answer answer = SolveAt(Build(from, false, problem), weight);
    return builtin.spec.problem->family->Means(
        Vector(LinearPredictors(from, Vector::Constant(1, answer.intercepts[0]),
                                answer.solution.transpose())
                   .row(0)));
  };
  const Vector before = fitted(data);
  double divergence = 0;
  for (Index i = 0; i < 30; ++i) {
    Dataset moved = data;
    moved.targets(0, i) += 1e-4;
    divergence += (fitted(moved)[i] - before[i]) / 1e-4 *
                  (GetParam().family == Message::FAMILY_GAMMA
                       ? data.target()[i] / before[i]
                       : 1);
  }
  EXPECT_NEAR(builtin.regression->Solve({weight}, {})->degrees_of_freedom + 1,
              divergence, 0.02);
}

TEST_P(SolverTest, RoughSolvesAreNearExactOnes) {
  for (const Dataset& data : {Data(400, 12), Data(40, 60)}) {
    const Builtin builtin = Build(data);
    const Sample exact =
        builtin.regression->Solve({Weight(builtin)}, {}).value();
    const Sample rough =
        builtin.regression
            ->Solve({.weight = Weight(builtin), .accuracy = 1e-4}, {})
            .value();
    EXPECT_TRUE(rough.solution.isApprox(exact.solution, 1e-3));
    EXPECT_NEAR(rough.fold_losses.sum() / exact.fold_losses.sum(), 1, 5e-3);
  }
}

// Proximal Newton would repair any answer, so this counts what is left to it.
TEST(WideSolverTest, LeavesNextToNoNewtonSteps) {
  const Dataset data = PlantedData(100, 400, 1);
  for (const int groups : {0, 80}) {
    const Task task{.weight = WeightOfRatios(Eigen::Vector2d(0.03, 0.05)),
                    .accuracy = 1e-3};
    const auto steps = [&](const Dataset& from, Method method) {
      return MakeBuiltin(from, groups > 0 ? "group-lasso" : "elastic-net",
                         groups)
          .regression->Solve(task, {})
          ->summary.steps[std::to_underlying(method)];
    };
    EXPECT_GE(steps(AsSparse(data), Method::kProximalNewton), 6);
    EXPECT_LE(steps(data, Method::kProximalNewton), 1);
    EXPECT_THAT(steps(data, Method::kFloatSweep),
                testing::AllOf(testing::Ge(6), testing::Le(6 * 60)));
  }
}

TEST(DuplicateColumnsTest, RoughLassoSolvesShareACoefficientAsExactOnesDo) {
  Dataset data = PlantedData(40, 120, 1);
  for (Index j = 0; j < 60; j += 2)
    data.dense.row(60 + j) =
        (j % 4 == 0 ? 3 : -0.1) * data.dense.row(j).array() + 1;
  const Builtin builtin = MakeBuiltin(data, "lasso");
  for (const double ratio : {0.2, 0.01}) {
    const Task task{WeightOfRatios(Vector::Constant(1, ratio))};
    const Vector exact = builtin.regression->Solve(task, {})->solution;
    EXPECT_NE(exact[60], 0);
    EXPECT_TRUE(
        builtin.regression->Solve({.weight = task.weight, .accuracy = 1e-3}, {})
            ->solution.isApprox(exact, 3e-3))
        << ratio;
  }
}

TEST(DuplicateColumnsTest,
     ColumnsThatDifferOnlyInAFoldShareACoefficientWithoutIt) {
  Dataset data = PlantedData(60, 90, 2);
  for (int j = 0; j < 5; ++j) {
    data.dense.row(80 + j) = data.dense.row(j);
    data.dense(80 + j, j) += 4;
  }
  const Builtin builtin = MakeBuiltin(data, "lasso");
  const Vector weight = WeightOfRatios(Vector::Constant(1, 0.05));
  const Sample exact = builtin.regression->Solve({weight}, {}).value();
  const Sample rough =
      builtin.regression->Solve({.weight = weight, .accuracy = 1e-4}, {})
          .value();
  EXPECT_TRUE(rough.fold_losses.isApprox(exact.fold_losses, 2e-3));
}

// Smooth curves, as spectra are, on which coordinate descent crawls.
TEST(ActiveSetTest, ReachesTheMinimumOfNearlySingularProblemsFromAnyStart) {
  Random random(3);
  for (int trial = 0; trial < 60; ++trial) {
    const Index size = 5 + random.Below(40);
    Matrix columns = NormalMatrix(size, 25, random);
    for (Index j = 1; j < size; ++j)
      columns.row(j) = 0.99 * columns.row(j - 1) + 0.05 * columns.row(j);
    const Matrix gram = columns * columns.transpose() / 25;
    const Vector pull = columns * NormalMatrix(25, 1, random) / 25;
    Penalties penalties{.terms = {{PenaltyTerm::Kind::kL1}},
                        .factors = Vector::Ones(size),
                        .epsilon = 1e-6};
    penalties.factors[0] = 0;
    if (trial % 3 > 0) {
      penalties.lower.setConstant(size, trial % 3 == 1 ? 0 : -0.2);
      penalties.upper.setConstant(size, 0.3);
    }
    penalties = ForScaledColumns(penalties, Vector::Ones(size), 1, true);
    Regularizer regularizer(penalties);
    regularizer.SetWeight(
        Eigen::Vector2d(1, std::pow(10, -1 - 3 * random.Uniform())));
    Vector start = NormalMatrix(size, 1, random) * (trial % 2);
    regularizer.KeepWithinBounds(start);
    QuadraticPoint point{start, gram * start - pull};
    SolveSummary summary;
    ASSERT_TRUE(UpdateActiveSet(
        {*MakeMatrixHessian(gram), regularizer, 1, 1e-9, summary}, point))
        << trial;
    Vector stepped = point.beta - (gram * point.beta - pull);
    regularizer.Prox(1, stepped);
    EXPECT_LT((stepped - point.beta).norm(), 1e-8) << trial;
  }
}

TEST(SmoothLassoTest, ConvergesOnWideDataUnderAStiffChain) {
  const Builtin builtin = MakeBuiltin(PlantedData(50, 400, 1), "smooth-lasso");
  const Task task{.weight = WeightOfRatios(Eigen::Vector2d(0.02, 6e4)),
                  .cross_validate = false};
  const absl::StatusOr<Sample> sample = builtin.regression->Solve(task, {});
  ASSERT_THAT(sample, IsOk());
  EXPECT_GT(sample->solution.norm(), 0);
  EXPECT_LT(sample->residual, 1e-8);
}

INSTANTIATE_TEST_SUITE_P(All, SolverTest, testing::ValuesIn(AllCases(true)));
INSTANTIATE_TEST_SUITE_P(All, NumericTargetTest,
                         testing::ValuesIn(AllCases(false)));

TEST(DegreesOfFreedomTest, IsEstimatedCloselyOnLargeSupports) {
  // Ridge on columns with disjoint rows, whose eigenvalues are known: all but
  // one are p / (p - 1), and that one is 0.
  constexpr int kFeatures = 2000;
  Random random(3);
  Dataset data{.targets = NormalMatrix(1, Index{2} * kFeatures, random)};
  for (int i = 0; i < 2 * kFeatures; ++i) {
    data.folds.push_back(i % 2);
    data.sparse.rows.push_back(i);
    data.sparse.values.push_back(1);
    if (i % 2 == 1) data.sparse.starts.push_back(i + 1);
  }
  const auto sample = MakeBuiltin(data, "ridge")
                          .regression->Solve({Eigen::Vector2d(0.25, 0.75)}, {});
  EXPECT_NEAR(sample->degrees_of_freedom,
              (kFeatures - 1) / (1 + 3.0 * (kFeatures - 1) / kFeatures), 2);
}

// The probes' signs stay with their features, so the estimate's noise of
// about sqrt(df) / 4 does not change when one enters ahead of the others.
TEST(DegreesOfFreedomTest, AnEstimateMovesByAboutOneWhenAFeatureEnters) {
  constexpr int kSize = 1600;
  Matrix hessian = Matrix::Identity(kSize, kSize);
  for (int j = 1; j < kSize; ++j) hessian(j, j - 1) = hessian(j - 1, j) = 0.49;
  const auto freedom_from = [&](int first) {
    std::vector<int> features(kSize - first);
    std::ranges::iota(features, first);
    Curvature curvature{.support = std::vector<int>(features.size()),
                        .diagonal = Vector::Constant(kSize - first, 0.3)};
    std::ranges::iota(curvature.support, 0);
    return DegreesOfFreedom(*MakeMatrixHessian(hessian(features, features)),
                            curvature, features);
  };
  for (int first = 0; first < 6; ++first) {
    const double step = freedom_from(first) - freedom_from(first + 1);
    EXPECT_GT(step, 0.2) << first;
    EXPECT_LT(step, 1.2) << first;
  }
}

TEST(ProximalNewtonTest, ReportsASolveThatDoesNotConverge) {
  // Its gradient never vanishes, wherever it is asked for.
  struct Mirage final : SmoothFunction {
    std::shared_ptr<const Family> gaussian = MakeGaussian();
    const Family& family() const override { return *gaussian; }
    void Evaluate(std::span<Iterate* const> points) const override {
      points[0]->gradient = points[0]->beta.array() * -2e-6 - 1;
    }
    std::unique_ptr<Hessian> HessianAt(const Iterate& /*point*/,
                                       const std::vector<int>& /*features*/,
                                       double /*damping*/) const override {
      return MakeMatrixHessian(Matrix::Ones(1, 1));
    }
  };
  const Penalties penalties =
      ForScaledColumns({.terms = {{PenaltyTerm::Kind::kL1}},
                        .factors = Vector::Ones(1),
                        .epsilon = 1e-6},
                       Vector::Ones(1), 1, true);
  Regularizer regularizer(penalties);
  regularizer.SetWeight(Eigen::Vector2d(1, 0));
  const Mirage loss;
  SolveSummary summary;
  ProximalNewton newton(loss, regularizer, {3, Vector::Zero(1)},
                        {.gradient_scale = 1}, summary);
  EXPECT_THAT(ProximalNewton::Run({&newton, 1}),
              FailsWith("did not converge without fold 3"));
}

TEST(MeasureTest, ScoresMatchHandWork) {
  const Vector targets{{0, 0, 1, 1}};
  const Vector predictors{{-1, 2, 2, 40}};
  const Vector weights{{2, 1, 1, 1}};
  const auto score = [&](Measure measure) {
    return Score(measure, *MakeBinomial(), 1, targets, predictors, weights);
  };
  const double low = 1 / (1 + std::exp(1));
  const double high = 1 / (1 + std::exp(-2));
  EXPECT_DOUBLE_EQ(score(Measure::kAuc), 0.5 / 6);
  EXPECT_DOUBLE_EQ(score(Measure::kMisclassification), 0.2);
  EXPECT_NEAR(score(Measure::kAbsoluteError), (2 * low + 1) / 5, 1e-14);
  EXPECT_NEAR(score(Measure::kSquaredError),
              (2 * low * low + high * high + (1 - high) * (1 - high)) / 5,
              1e-14);
  EXPECT_NEAR(
      score(Measure::kDeviance),
      -0.4 * std::log((1 - low) * (1 - low) * (1 - high) * high * (1 - 1e-5)),
      1e-14);
}

TEST(FoldsTest, SpreadEachClassEvenly) {
  std::vector<int> units(103);
  std::ranges::iota(units, 0);
  Vector classes = Vector::Zero(103);
  classes.head(20).setOnes();
  const std::vector<int> folds = AssignFolds(units, 10, 4, classes).value();
  for (int fold = 0; fold < 10; ++fold) {
    EXPECT_EQ(std::count(folds.begin(), folds.begin() + 20, fold), 2);
    EXPECT_NEAR(std::ranges::count(folds, fold), 10.5, 0.5);
  }
}

}  // namespace

}  // namespace bezmap
