#include "core/bezier/risk.h"

#include <numeric>

#include "core/bezier/design.h"
#include "tests/support.h"

namespace bezmap {
namespace {

// Tables 1 and 2 of Tanaka et al. 2020, with the three entries that the paper
// misprints (0.64, 4.70 and 37.10) as its own totals have them. Its 44.76 is
// 44.7549 rounded twice: the coefficients there are 5/24, 20/3 and 40/3.
TEST(RiskTest, ReproducesThePublishedTables) {
  struct Row {
    int vertices;
    int degree;
    std::vector<double> coefficients;
    double skeleton;
    double all_at_once;
  };
  const std::vector<Row> rows = {{2, 2, {0.50, 1.00}, 2.91, 3},
                                 {2, 3, {0.27, 2.00}, 3.73, 4},
                                 {3, 2, {0.38, 3.00}, 5.50, 6},
                                 {3, 3, {0.15, 3.54, 1.00}, 10.65, 10},
                                 {4, 2, {0.46, 5.14}, 8.67, 10},
                                 {4, 3, {0.17, 4.71, 5.33}, 23.88, 20},
                                 {5, 2, {0.63, 7.14}, 11.99, 15},
                                 {5, 3, {0.21, 6.67, 13.33}, 44.755, 35},
                                 {6, 2, {0.82, 8.93}, 15.17, 21},
                                 {6, 3, {0.26, 9.74, 24.24}, 73.14, 56},
                                 {7, 2, {1.02, 10.50}, 18.07, 28},
                                 {7, 3, {0.31, 13.84, 37.12}, 107.57, 84},
                                 {8, 2, {1.21, 11.88}, 20.68, 36},
                                 {8, 3, {0.37, 18.73, 51.17}, 146.21, 120}};
  for (const Row& row : rows) {
    SCOPED_TRACE(testing::Message()
                 << "M " << row.vertices << ", D " << row.degree);
    const RiskPlan plan = PlanRisk(row.vertices, row.degree, 1000).value();
    // Half a unit of the last printed digit.
    EXPECT_THAT(
        plan.skeleton_coefficients,
        testing::Pointwise(testing::DoubleNear(0.00501), row.coefficients));
    EXPECT_NEAR(1000 * plan.skeleton_risk, row.skeleton, 0.00501);
    EXPECT_DOUBLE_EQ(1000 * plan.all_at_once_risk, row.all_at_once);
    EXPECT_EQ(plan.recommended == FitMethod::kAllAtOnce,
              row.all_at_once < row.skeleton);
    EXPECT_EQ(
        std::reduce(plan.skeleton_samples.begin(), plan.skeleton_samples.end()),
        1000);
    EXPECT_NEAR(
        plan.skeleton_samples[1],
        std::sqrt(1000 * plan.skeleton_coefficients[1] / plan.skeleton_risk),
        1);
  }
}

TEST(RiskTest, SimulationConfirmsADegreeThatThePaperDoesNotList) {
  constexpr int kSamples = 4000;
  constexpr int kTrials = 20;
  constexpr int kOutputs = 20;
  Random random(1);
  const RiskPlan plan = PlanRisk(4, 4, kSamples).value();
  for (const auto& [method, risk] :
       {std::pair{FitMethod::kAllAtOnce, plan.all_at_once_risk},
        {FitMethod::kInductiveSkeleton, plan.skeleton_risk}}) {
    double measured = 0;
    for (uint64_t trial = 0; trial < kTrials; ++trial) {
      const Matrix points =
          MakeDesign({DesignFor(method), 4, kSamples, 4, 100 + trial}).value();
      const SimplexFit fit =
          FitSimplex(points, NormalMatrix(kSamples, kOutputs, random),
                     {.degree = 4, .method = method})
              .value();
      measured += ValuesAt(fit.simplex, random.OnSimplex(2000, 4))
                      .array()
                      .square()
                      .mean() /
                  kTrials;
    }
    // Three standard errors, and the finite sample's own excess.
    EXPECT_NEAR(measured / risk, 1, 0.07) << MethodName(method);
  }
}

// With two objectives the top level is an all-at-once fit of D - 1 points.
TEST(RiskTest, StaysAccurateAtItsHighestDegree) {
  EXPECT_NEAR(PlanRisk(2, 20, 100)->skeleton_coefficients[1], 19, 1e-5);
  EXPECT_THAT(PlanRisk(3, 3, 9), FailsWith("at least 10 samples"));
  EXPECT_THAT(PlanRisk(3, 21, 9000), FailsWith("degree from 1 to 20"));
}

TEST(DesignTest, EveryDesignIsOnTheSimplexAndWithinItsBudget) {
  for (const auto& [kind, size] : {std::pair{DesignKind::kUniform, 1300},
                                   {DesignKind::kSobol, 1300},
                                   {DesignKind::kLattice, 1275},
                                   {DesignKind::kSkeleton, 1300},
                                   {DesignKind::kElasticNetGrid, 1213}}) {
    const Matrix weights = MakeDesign({kind, 3, 1300, 3}).value();
    EXPECT_EQ(weights.rows(), size);
    EXPECT_GE(weights.minCoeff(), 0);
    EXPECT_TRUE(weights.rowwise().sum().isOnes(1e-14));
  }
}

TEST(DesignTest, SobolWeightsAreMoreEvenThanChance) {
  const Matrix weights = MakeDesign({DesignKind::kSobol, 4, 4096}).value();
  // Random weights would be off by about 0.003.
  EXPECT_LT((weights.colwise().mean().array() - 0.25).abs().maxCoeff(), 5e-4);
}

TEST(DesignTest, TheElasticNetGridFollowsItsFormula) {
  const Matrix grid = MakeDesign({.kind = DesignKind::kElasticNetGrid,
                                  .vertices = 3,
                                  .samples = 9,
                                  .lambdas = 3,
                                  .alphas = 2,
                                  .base = 4})
                          .value();
  EXPECT_TRUE(grid.isApprox(
      Matrix{{0, 0, 3}, {0, 3, 0}, {2, 0, 1}, {2, 1, 0}, {3, 0, 0}} / 3));
}

}  // namespace

}  // namespace bezmap
