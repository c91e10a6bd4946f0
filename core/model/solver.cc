#include "core/model/solver.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/model/quadratic_solver.h"

namespace bezmap {
namespace {

constexpr int kMaxWorkingSets = 60;
// Up to this many features, choosing among them costs more than it saves.
constexpr Index kSmallProblem = 32;

// The nonzeros, the worst violators of the KKT conditions, and a margin of
// features that nearly violate them.
std::vector<int> ChooseWorkingSet(const Regularizer& regularizer,
                                  const Solution& current) {
  const Index size = current.beta.size();
  std::vector<int> features(size);
  std::iota(features.begin(), features.end(), 0);
  if (size <= kSmallProblem) return features;
  const Vector excess = regularizer.Excess(current.beta, current.gradient);
  const Index active = (excess.array() == kInfinity).count();
  const Index violators = (excess.array() > 0).count() - active;
  const Index wanted =
      active + std::min(2 * violators + active + 8,
                        std::max(4 * active, 2 * kSmallProblem));
  if (wanted >= size || active + violators == size) return features;
  Vector ranked = excess;
  std::nth_element(ranked.begin(), ranked.begin() + wanted - 1, ranked.end(),
                   std::greater());
  std::erase_if(features,
                [&](int j) { return excess[j] < ranked[wanted - 1]; });
  return features;
}

}  // namespace

absl::StatusOr<Solution> Minimize(const Loss& loss,
                                  const Regularizer& regularizer, Vector start,
                                  double gradient_scale) {
  // With no pull at zero, zero is the minimum.
  if (gradient_scale == 0) start.setZero();
  Solution current{(loss.columns().scales.array() > 0).select(start, 0), {}};
  const StoppingRule rule{1e-10 * gradient_scale,
                          1e-7 * regularizer.ridge().minCoeff()};
  for (int round = 0; round < kMaxWorkingSets; ++round) {
    current.gradient = loss.Gradient(current.beta);
    current.residual =
        regularizer.Subgradient(current.beta, current.gradient).norm();
    if (current.residual <= rule.Bound(current.beta)) return current;
    const std::vector<int> features = ChooseWorkingSet(regularizer, current);
    Hessian hessian = loss.HessianOn(features);
    current.beta(features) = MinimizeQuadratic(
        hessian, regularizer.Restrict(features), current.beta(features),
        current.gradient(features), {rule.floor / 2, rule.per_norm / 2});
  }
  return absl::InternalError(
      absl::StrCat("the solver did not converge: its KKT residual stayed at ",
                   current.residual));
}

double EffectiveFreedom(const Loss& loss, const Regularizer& regularizer,
                        const Vector& beta) {
  Curvature curvature = regularizer.CurvatureAt(beta, 0);
  Hessian hessian = loss.HessianOn(curvature.support);
  std::iota(curvature.support.begin(), curvature.support.end(), 0);
  return hessian.Freedom(curvature);
}

}  // namespace bezmap
