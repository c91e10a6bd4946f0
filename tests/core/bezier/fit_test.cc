#include "core/bezier/fit.h"

#include "core/bezier/design.h"
#include "core/bezier/projection.h"
#include "core/bezier/unknown_weights.h"
#include "tests/support.h"

namespace bezmap {
namespace {

TEST(FitTest, RecoversAPlantedSimplexAndItsDegreeByEitherMethod) {
  Random random(3);
  for (const auto& [vertices, degree] :
       {std::pair{2, 7}, {3, 4}, {4, 1}, {6, 2}}) {
    for (const FitMethod method :
         {FitMethod::kAllAtOnce, FitMethod::kInductiveSkeleton}) {
      const BezierSimplex planted = RandomSimplex(vertices, degree, random);
      const Matrix points =
          MakeDesign({DesignFor(method), vertices, 300, degree, 1}).value();
      const SimplexFit fit =
          FitSimplex(points, ValuesAt(planted, points), {.method = method})
              .value();
      ASSERT_EQ(fit.simplex.basis.degree(), degree) << MethodName(method);
      EXPECT_TRUE(
          fit.simplex.control_points.isApprox(planted.control_points, 1e-10));
    }
  }
}

TEST(FitTest, ADesignOfSeveralBlocksGivesTheLeastSquaresFit) {
  Random random(5);
  const BezierSimplex planted = RandomSimplex(3, 9, random);
  const Index rows = 25'000;
  const Matrix points = random.OnSimplex(rows, 3);
  const Matrix values = NormalMatrix(rows, 2, random);
  const Vector weights = NormalMatrix(rows, 1, random).array().abs() + 1;
  const Matrix design = weights.asDiagonal() * planted.basis.Evaluate(points);
  for (const int frozen : {0, 1}) {
    const SimplexFit fit =
        FitSimplex(points, values,
                   {.degree = 9,
                    .initial = Matrix::Ones(design.cols(), 2),
                    .frozen = std::vector<int>(frozen, 0)},
                   {}, weights)
            .value();
    // The residuals are orthogonal to the free columns, and the leverages of
    // those sum to their number.
    const Index free = design.cols() - frozen;
    const Matrix residuals = weights.asDiagonal() * values -
                             design.lazyProduct(fit.simplex.control_points);
    EXPECT_LT(design.rightCols(free).transpose().lazyProduct(residuals).norm(),
              1e-8);
    EXPECT_NEAR((1 - fit.slack.array()).sum(), static_cast<double>(free), 1e-6);
    EXPECT_TRUE(fit.held_out_squares.transpose().isApprox(
        (fit.slack.cwiseInverse().asDiagonal() * residuals)
            .cwiseAbs2()
            .colwise()
            .mean(),
        1e-9));
  }
}

TEST(FitTest, StaysAccurateAtDegree35) {
  Random random(4);
  const BezierSimplex planted = RandomSimplex(2, 35, random);
  const Matrix points = MakeDesign({DesignKind::kLattice, 2, 500}).value();
  const SimplexFit fit =
      FitSimplex(points, ValuesAt(planted, points), {.degree = 35}).value();
  const Matrix fresh = random.OnSimplex(200, 2);
  EXPECT_TRUE(
      ValuesAt(fit.simplex, fresh).isApprox(ValuesAt(planted, fresh), 1e-10));
}

TEST(FitTest, HeldOutErrorEqualsRefittingWithoutEachSampleAndItsCopies) {
  Random random(4);
  Matrix points = random.OnSimplex(25, 3);
  Matrix values = NormalMatrix(25, 2, random);
  const auto held_out = [&](int copies) {
    return FitSimplex(points.replicate(copies, 1), values.replicate(copies, 1),
                      {.degree = 2})
        ->held_out_squares;
  };
  Vector measured = Vector::Zero(2);
  for (Index i = 0; i < 25; ++i) {
    points.row(0).swap(points.row(i));
    values.row(0).swap(values.row(i));
    const SimplexFit rest =
        FitSimplex(points.bottomRows(24), values.bottomRows(24), {.degree = 2})
            .value();
    measured += (ValuesAt(rest.simplex, points.topRows(1)) - values.topRows(1))
                    .cwiseAbs2()
                    .transpose() /
                25;
  }
  EXPECT_TRUE(held_out(1).isApprox(measured, 1e-10));
  EXPECT_TRUE(held_out(3).isApprox(measured, 1e-10));
}

TEST(FitTest, SaysWhatIsMissing) {
  Random random(5);
  const Matrix edge = Embed(random.OnSimplex(30, 2), {0, 1}, 3);
  const Matrix line = random.OnSimplex(30, 2) * random.OnSimplex(2, 3);
  EXPECT_THAT(FitSimplex(edge, edge),
              FailsWith("add samples away from the face"));
  EXPECT_THAT(FitSimplex(line, line),
              FailsWith("do not fix all 3 control points"));
  EXPECT_THAT(FitSimplex(edge, edge, {.degree = 9}),
              FailsWith("at least 55 samples"));
  EXPECT_THAT(FitSimplex(edge, edge.topRows(4)), FailsWith("30 weights but 4"));
  EXPECT_THAT(FitSimplex(edge, edge, {.method = FitMethod::kInductiveSkeleton}),
              FailsWith("positive for objectives 1 alone, and has 0"));
}

TEST(FitTest, SmoothnessAndFrozenPointsMinimizeTheStatedObjective) {
  Random random(6);
  const Matrix points = random.OnSimplex(8, 3);
  const Matrix values = NormalMatrix(8, 4, random);
  const FitOptions options{
      .degree = 3,
      .smoothness = 0.02,
      .initial = RandomSimplex(3, 3, random).control_points,
      .frozen = {0, 4}};
  const BezierSimplex fit = FitSimplex(points, values, options)->simplex;
  const auto objective = [&](const BezierSimplex& simplex) {
    double total = (ValuesAt(simplex, points) - values).array().square().mean();
    const auto& indices = simplex.basis.indices();
    for (int a = 0; a < 10; ++a) {
      for (int b = 0; b < a; ++b) {
        if ((Eigen::Vector3i(indices[a].data()) -
             Eigen::Vector3i(indices[b].data()))
                .lpNorm<1>() == 2) {
          total += 0.02 * (simplex.control_points.row(a) -
                           simplex.control_points.row(b))
                              .squaredNorm();
        }
      }
    }
    return total;
  };
  for (int k = 0; k < 10; ++k) {
    BezierSimplex up = fit;
    BezierSimplex down = fit;
    up.control_points(k, 1) += 0.1;
    down.control_points(k, 1) -= 0.1;
    if (k == 0 || k == 4) {
      EXPECT_EQ(fit.control_points.row(k), options.initial.row(k));
    } else {
      EXPECT_NEAR(objective(up), objective(down), 1e-12) << k;
    }
  }
}

// The location problem's objectives, ||w - e_m||^2.
Matrix Front(const Matrix& weights) {
  return (1 - 2 * weights.array()).colwise() +
         weights.rowwise().squaredNorm().array();
}

double MeanDistance(const BezierSimplex& simplex, const Matrix& targets) {
  Matrix weights = GuessWeights(simplex, targets);
  return Project(simplex, targets, weights).cwiseSqrt().mean();
}

TEST(CloudTest, FitsAFrontWithoutItsWeightsByEitherMethod) {
  for (const FitMethod method :
       {FitMethod::kAllAtOnce, FitMethod::kInductiveSkeleton}) {
    Random random(7);
    const Matrix weights =
        MakeDesign({DesignFor(method), 3, 100, 2, 1}).value();
    const CloudFit fit =
        FitCloud(Front(weights), 3, {.method = method}, Vector::Ones(3))
            .value();
    EXPECT_EQ(fit.simplex.basis.degree(), 2) << MethodName(method);
    EXPECT_LT(MeanDistance(fit.simplex, Front(weights)), 1e-3)
        << MethodName(method);
    EXPECT_LT(MeanDistance(fit.simplex, Front(random.OnSimplex(500, 3))), 2e-3)
        << MethodName(method);
  }
}

TEST(CloudTest, FitsACurveInManyOutputsAndReportsItsNoise) {
  Random random(8);
  const Vector t = random.OnSimplex(800, 2).col(0);
  Matrix curve(800, 3);
  curve << t, t.array().square(), t.array().cube();
  const Matrix exact = curve * NormalMatrix(3, 12, random);
  const CloudFit fit = FitCloud(exact + 0.01 * NormalMatrix(800, 12, random), 2,
                                {}, Vector::Ones(12))
                           .value();
  EXPECT_LT(MeanDistance(fit.simplex, exact), 0.005);
  EXPECT_NEAR(std::sqrt(fit.held_out_square / 11), 0.01, 0.001);
}

}  // namespace

}  // namespace bezmap
