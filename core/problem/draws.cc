#include "core/problem/draws.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bezmap {
namespace {

// The least alpha that people tune.
constexpr double kLeastAlpha = 0.01;
// Null weights are drawn again up to this many times on average.
constexpr Index kMaxAttempts = 200;

// Faces double with each objective, and each needs an audit. Those of this many
// vertices, not counting a loss, number six.
constexpr int kMostFaceVertices = 3;

// Uniform on the draw's face, among the objectives from `first` on.
Vector DrawShares(const Problem& problem, const Draw& draw, Index first,
                  Random& random) {
  Vector shares = Vector::Zero(problem.objectives());
  shares.tail(shares.size() - first) = random.OnSimplex(shares.size() - first);
  shares(draw.absent).setZero();
  if (draw.most_missing > 0) {
    std::vector<int> order =
        random.Permutation(static_cast<int>(shares.size() - first));
    order.resize(draw.least_missing +
                 random.Below(draw.most_missing - draw.least_missing + 1));
    for (const int m : order) shares[first + m] = 0;
  }
  return shares.tail(shares.size() - first) / shares.sum();
}

// Even in UnitRatios.
Vector DrawMix(const Problem& problem, const Draw& draw, Random& random) {
  if (problem.objectives() != 3 || !draw.absent.empty())
    return DrawShares(problem, draw, 1, random)
        .cwiseProduct(UnitRatios(problem));
  const double alpha = kLeastAlpha + (1 - kLeastAlpha) * random.Uniform();
  return Eigen::Vector2d(alpha, 1 - alpha).cwiseProduct(UnitRatios(problem));
}

}  // namespace

std::vector<Draw> DrawsOf(const Problem& problem) {
  const int first = problem.has_loss() ? 1 : 0;
  std::vector<Draw> draws(1);
  if (problem.has_loss()) draws.push_back({.tuning = true});
  const int vertices = static_cast<int>(problem.objectives()) - first;
  if (vertices > kMostFaceVertices) {
    const int count = vertices + first;
    for (const auto& [least, most] : {std::pair(count - 2, count - 2),
                                      {count - 3, count - 3},
                                      {1, count - 4}}) {
      if (least <= most) draws.push_back({problem.has_loss(), {}, least, most});
    }
    return draws;
  }
  for (int mask = 1; mask < 1 << vertices; ++mask) {
    Draw face{.tuning = problem.has_loss()};
    for (int m = 0; m < vertices; ++m) {
      if ((mask >> m) % 2 == 1) face.absent.push_back(first + m);
    }
    if (problem.objectives() - std::ssize(face.absent) >= 2)
      draws.push_back(std::move(face));
  }
  return draws;
}

double TopStrength(const Problem& problem, const VectorView& mix) {
  // A mix that never reaches the null model starts where the least alpha does.
  return std::min(NullStrength(problem, mix),
                  std::ranges::max(problem.lambda_max) / kLeastAlpha /
                      mix.cwiseQuotient(UnitRatios(problem)).sum());
}

Pool DrawPool(const Problem& problem, const Draw& draw, Index count,
              Random& random) {
  Pool pool{Matrix(count, problem.objectives()), 0, draw};
  Index kept = 0;
  Index attempts = 0;
  for (; kept < count && attempts < kMaxAttempts * count; ++attempts) {
    Vector weight;
    if (!draw.tuning) {
      weight = DrawShares(problem, draw, 0, random);
      if (IsKnownNull(problem, weight)) continue;
    } else {
      const Vector mix = DrawMix(problem, draw, random);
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
