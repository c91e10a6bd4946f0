
#include "core/penalty/regularizer.h"

#include "core/penalty/fused_chain.h"
#include "tests/support.h"

namespace bezmap {
namespace {

Penalties Make(const std::string& terms, Vector factors,
               std::vector<std::vector<int>> groups = {}) {
  const Index size = factors.size();
  return ForScaledColumns({ParsePenalty(terms, false, 0).value(),
                           std::move(groups), std::move(factors)},
                          Vector::Ones(size), 1, true);
}

Vector ProxOf(const Penalties& penalties, const Vector& ratios, double step,
              Vector z) {
  Regularizer regularizer(penalties);
  regularizer.SetWeight(WeightOfRatios(ratios));
  regularizer.Prox(step, z);
  return z;
}

TEST(ProxTest, MatchesHandWork) {
  const Vector z{{3, -4, 0.5, 0.2}};
  // Soft thresholding by 1, and then division by 1 + 0.5.
  EXPECT_TRUE(ProxOf(Make("l1,l2", Vector::Ones(4)), Vector{{2, 1}}, 0.5, z)
                  .isApprox(Vector{{2 / 1.5, -2, 0, 0}}));
  // The first group's norm goes from 5 to 4, and the second's is under 1.
  EXPECT_TRUE(ProxOf(Make("group", Vector::Ones(4), {{0, 1}, {2, 3}}),
                     Vector{{std::sqrt(0.5)}}, 1, z)
                  .isApprox(Vector{{2.4, -3.2, 0, 0}}));
  // The last two fuse at their mean, less the pull of their neighbour.
  EXPECT_TRUE(ProxOf(Make("fused", Vector::Ones(4)), Vector{{0.5}}, 1, z)
                  .isApprox(Vector{{2.5, -3, 0.1, 0.1}}));
}

// The objective is convex, so a point that no small move improves is its
// minimum.
TEST(ProxTest, NoMoveLowersItsObjective) {
  Random random(1);
  for (const char* terms :
       {"l1,l2", "group,l2", "l1,group", "l1,fused", "fused,l2"}) {
    for (int trial = 0; trial < 40; ++trial) {
      SCOPED_TRACE(testing::Message() << terms << ", trial " << trial);
      Penalties penalties = Make(terms, NormalMatrix(6, 1, random).cwiseAbs(),
                                 {{0, 3}, {1, 2, 5}, {4}});
      if (trial % 2 == 1) {
        penalties.lower = Vector{{0, 0, -kInfinity, -kInfinity, 0, -kInfinity}};
        penalties.upper.setConstant(
            6, penalties.Has(PenaltyTerm::Kind::kGroups) ? kInfinity : 0.7);
      }
      Regularizer regularizer(penalties);
      regularizer.SetWeight(random.OnSimplex(3));
      const Vector z = 3 * NormalMatrix(6, 1, random);
      const double step = 0.1 + random.Uniform();
      const auto objective = [&](const Vector& b) {
        return (b - z).squaredNorm() / (2 * step) + regularizer.Value(b);
      };
      Vector beta = z;
      regularizer.Prox(step, beta);
      ASSERT_LT(objective(beta), kInfinity);
      for (unsigned subset = 1; subset < 64; ++subset) {
        for (const double size : {-1e-4, 1e-4}) {
          Vector moved = beta;
          for (unsigned j = 0; j < 6; ++j)
            moved[j] += size * (subset >> j & 1U);
          ASSERT_GE(objective(moved), objective(beta) - 1e-11);
        }
      }
    }
  }
}

// The running sums of the gradients are the multipliers of the differences: at
// most the strength, and equal to it, with the jump's sign, at each jump.
TEST(FusedChainTest, MeetsTheOptimalityConditions) {
  Random random(2);
  for (const double strength : {0.0, 0.05, 1.0, 1e3}) {
    for (const int size : {1, 2, 7, 300}) {
      std::vector<ChainCost> costs(size);
      for (ChainCost& cost : costs)
        cost = {0.1 + random.Uniform(), random.Normal(), 0, -kInfinity,
                kInfinity};
      const Vector beta = FuseChain(costs, strength);
      double sum = 0;
      for (int j = 0; j < size; ++j) {
        sum += costs[j].curvature * beta[j] - costs[j].pull;
        ASSERT_LE(std::abs(sum), (j + 1 < size ? strength : 0) + 1e-9);
        if (j + 1 < size && beta[j + 1] != beta[j]) {
          ASSERT_NEAR(sum, std::copysign(strength, beta[j + 1] - beta[j]),
                      1e-9);
        }
      }
    }
  }
}

TEST(FusedChainTest, HoldsZerosAndBoundsExactly) {
  const std::array<ChainCost, 3> costs = {{{1, 5, 0, -kInfinity, 2},
                                           {1, 0.3, 1, -kInfinity, kInfinity},
                                           {2, -4, 1, -kInfinity, kInfinity}}};
  EXPECT_EQ(FuseChain(costs, 0.5), Vector({{2, 0, -1.25}}));
}

}  // namespace
}  // namespace bezmap
