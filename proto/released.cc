#include "proto/released.h"

#include <algorithm>
#include <cmath>

#include "core/problem/draws.h"

namespace bezmap {

v1::Chart ReleasedChart(const Problem& problem) {
  using Kind = PenaltyTerm::Kind;
  v1::Chart chart;
  if (!problem.has_loss()) return chart;
  const Penalties& penalties = problem.penalties;
  Eigen::ArrayXd units = penalties.units;
  if (problem.data) units = (problem.data->scales.array() > 0).select(units, 1);
  const Eigen::ArrayXd linear = units * penalties.factors.array();
  const Eigen::ArrayXd square = units.square() * penalties.factors.array();
  const auto least = [](const Eigen::ArrayXd& sizes) {
    return (sizes > 0).select(sizes, kInfinity).minCoeff();
  };
  const double spread = least(linear) / linear.maxCoeff();
  const double chain = std::sqrt(std::max<size_t>(1, penalties.chain.size()));
  const double largest = std::ranges::max(problem.lambda_max);
  for (int m = 0; const PenaltyTerm& term : penalties.terms) {
    const double own = problem.lambda_max[m++];
    const RidgeRange span = problem.data && term.kind != Kind::kSmooth
                                ? problem.data->span
                                : RidgeRange{0.02, 3};
    const double low = span.low / (problem.step * square.maxCoeff());
    const double high = span.high / (problem.step * least(square));
    v1::Chart::Axis& axis = *chart.add_axes();
    const auto set = [&](double from, double to) {
      axis.set_low(from);
      axis.set_high(to);
      axis.set_end(std::isinf(to) ? own : 1000 * to);
    };
    switch (term.kind) {
      case Kind::kL1:
      case Kind::kGroups:
        set(span.low * own * spread, kInfinity);
        break;
      case Kind::kOneGroup:
        set(0.1 * largest * spread, largest);
        break;
      case Kind::kFused:
        set(0.02 * own / chain, own);
        break;
      case Kind::kSmooth:
        set(low / 2, high * chain);
        break;
      case Kind::kOneGroupRidge:
        set(low / 2, high);
        break;
      case Kind::kL2:
        set(low, high);
        break;
    }
  }
  return chart;
}

void UpgradePlan(const Problem& problem, Plan& plan) {
  if (plan.calibration.empty()) return;
  const double last = plan.calibration.back();
  plan.calibration.resize(DrawsOf(problem).size() + 1, last);
  // Its audit has no faces and no folds, so it cannot vouch for the map.
  if (plan.phase == Phase::kAuditing) plan.reopened = true;
}

void UpgradeMap(const Problem& problem, v1::Map& map) {
  if (map.has_chart()) return;
  *map.mutable_chart() = ReleasedChart(problem);
  map.set_log_validation(problem.family->traits().link == Family::Link::kLog);
  if (static_cast<double>(problem.outputs()) > problem.rows())
    map.set_saturating_rows(problem.rows());
}

}  // namespace bezmap
