#include "core/problem/draws.h"

#include <algorithm>
#include <cmath>

namespace bezmap {
namespace {

// The least alpha that people tune.
constexpr double kLeastAlpha = 0.01;
// Null weights are drawn again up to this many times on average.
constexpr Index kMaxAttempts = 200;

}  // namespace

std::vector<Draw> DrawsOf(const Problem& problem) {
  if (!problem.has_loss()) return {Draw::kUniform};
  return {Draw::kUniform, Draw::kTuning};
}

Vector DrawMix(const Problem& problem, Random& random) {
  if (problem.objectives() != 3) {
    return random.OnSimplex(problem.objectives() - 1)
        .cwiseProduct(UnitRatios(problem));
  }
  const double alpha = kLeastAlpha + (1 - kLeastAlpha) * random.Uniform();
  return Eigen::Vector2d(alpha, 1 - alpha).cwiseProduct(UnitRatios(problem));
}

double TopStrength(const Problem& problem, const VectorView& mix) {
  // A mix that never reaches the null model starts where the least alpha does.
  return std::min(NullStrength(problem, mix),
                  std::ranges::max(problem.lambda_max) / kLeastAlpha /
                      mix.cwiseQuotient(UnitRatios(problem)).sum());
}

Pool DrawPool(const Problem& problem, Draw draw, Index count, Random& random) {
  Pool pool{Matrix(count, problem.objectives()), 0, draw};
  Index kept = 0;
  Index attempts = 0;
  for (; kept < count && attempts < kMaxAttempts * count; ++attempts) {
    Vector weight;
    if (draw == Draw::kUniform) {
      weight = random.OnSimplex(problem.objectives());
      if (IsKnownNull(problem, weight)) continue;
    } else {
      const Vector mix = DrawMix(problem, random);
      const double depth = (static_cast<double>(kept) + random.Uniform()) /
                           static_cast<double>(count);
      weight = WeightOfRatios(TopStrength(problem, mix) *
                              std::pow(problem.tuning_depth(), depth) * mix);
    }
    pool.weights.row(kept++) = weight;
  }
  pool.weights = pool.weights.topRows(kept).eval();
  pool.share = 1 / static_cast<double>(attempts);
  return pool;
}

bool IsBelowTuningRange(const Problem& problem, const VectorView& weight) {
  const auto penalties = weight.tail(weight.size() - 1);
  const double sum = penalties.sum();
  return sum == 0 || sum < weight[0] * problem.tuning_depth() *
                               TopStrength(problem, penalties / sum);
}

}  // namespace bezmap
