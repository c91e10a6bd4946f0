#include "core/plan/search/path.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/problem/draws.h"

namespace bezmap {
namespace {

// Half of a step of glmnet's finer grid, which falls 100-fold in 99.
constexpr double kLogStep = std::numbers::ln10 / 99;
constexpr int kGridIntervals = 99;
// glmnet's path for a ridge starts this far above the top.
constexpr double kNearlyNull = 10;

int StepsDown(double factor) {
  return static_cast<int>(std::lround(-std::log(factor) / kLogStep));
}

}  // namespace

Path::Path(const Problem& problem, const Vector& ratios)
    : top_(TopStrength(problem, ratios) * ratios),
      first_step_(
          StepsDown(std::min(NullStrength(problem, top_), kNearlyNull))) {
  double spread = 1;
  for (Index m = 0; const PenaltyTerm& term : problem.penalties.terms) {
    if (ratios[m++] > 0)
      spread =
          std::min(spread, ScaleSpread(problem.penalties, term.is_quadratic()));
  }
  last_entry_step_ = StepsDown(spread);
  last_tuned_step_ = last_entry_step_ + StepsDown(problem.tuning_depth());
  grid_steps_ = StepsDown(problem.tuning_depth()) / kGridIntervals;
}

bool Path::Passes(const Vector& ratios) const {
  const Vector scaled = ratios * (top_.sum() / ratios.sum());
  return ((scaled - top_).array().abs() <= 1e-9 * top_.array()).all();
}

Vector Path::RatiosAt(int step) const {
  return std::exp(-kLogStep * step) * top_;
}

int Path::NearestStep(const Vector& ratios) const {
  return StepsDown(ratios.sum() / top_.sum());
}

Curve Path::CurveOf(double Answer::* figure) const {
  Curve curve;
  for (const auto& [step, point] : points) {
    if (!std::isnan(point.figures.*figure))
      curve.Add(step, point.figures.*figure);
  }
  return curve;
}

int StepOfLeast(const Curve& curve) {
  return static_cast<int>(curve.Lowest().x);
}

int MiddleStep(const Curve& curve, size_t i, int multiple) {
  return multiple * static_cast<int>(std::lround((curve[i].x + curve[i + 1].x) /
                                                 (2 * multiple)));
}

}  // namespace bezmap
