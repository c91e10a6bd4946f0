#include "core/map/chart.h"

#include <algorithm>
#include <cmath>

namespace bezmap {
namespace {

using Kind = PenaltyTerm::Kind;

// Empirical, for columns of unit variance.
constexpr double kLow = 0.02;
constexpr double kEndOverHigh = 1000;

}  // namespace

double Chart::Axis::Stretch(double ratio) const {
  return std::log((1 + ratio / low) / (1 + ratio / high));
}

Chart::Chart(int dimension, std::vector<Axis> axes)
    : dimension_(dimension), axes_(std::move(axes)) {
  for (const Axis& axis : axes_) lengths_.push_back(axis.Stretch(axis.end));
}

Chart ChooseChart(const Problem& problem) {
  const int dimension = static_cast<int>(problem.objectives()) - 1;
  if (!problem.has_loss()) return {dimension, {}};
  std::vector<Chart::Axis> axes;
  // Unequal units and factors spread the ratios at which coefficients give way.
  const Penalties& penalties = problem.penalties;
  const auto range_of = [&](const auto& sizes) {
    const double most = sizes.maxCoeff();
    return std::pair((sizes > 0).select(sizes, most).minCoeff(), most);
  };
  const auto [least, most] =
      range_of(penalties.units.array() * penalties.factors.array());
  const auto [flattest, steepest] =
      range_of(penalties.units.array().square() * penalties.factors.array());
  const double chain =
      std::max(1.0, static_cast<double>(penalties.chain.size()));
  for (int m = 0; m < dimension; ++m) {
    const PenaltyTerm& term = penalties.terms[m];
    // The span says nothing of terms on differences.
    const bool chained =
        term.kind == Kind::kFused || term.kind == Kind::kSmooth;
    const auto [low, high] =
        problem.data && !chained ? problem.data->span : RidgeRange();
    Chart::Axis axis{low / (problem.step * steepest),
                     high / (problem.step * flattest)};
    switch (term.kind) {
      case Kind::kL1:
      case Kind::kGroups:
        axis = {low * problem.lambda_max[m] * least / most, kInfinity,
                problem.lambda_max[m]};
        break;
      case Kind::kOneGroup:
        axis.high = std::ranges::max(problem.lambda_max);
        axis.low = 5 * kLow * axis.high * least / most;
        break;
      case Kind::kFused:
        axis.high = problem.lambda_max[m];
        axis.low = kLow * axis.high / std::sqrt(chain);
        break;
      case Kind::kSmooth:
        axis.high *= std::sqrt(chain);
        [[fallthrough]];
      case Kind::kOneGroupRidge:
        axis.low /= 2;
        break;
      case Kind::kL2:
        break;
    }
    if (!ZeroesEverything(term)) axis.end = kEndOverHigh * axis.high;
    axes.push_back(axis);
  }
  return {dimension, std::move(axes)};
}

void Chart::PointOf(const VectorView& weight, Eigen::Ref<Vector> point) const {
  if (!is_box()) {
    const double total = weight.sum();
    double tail = 0;
    for (int m = dimension_ - 1; m >= 0; --m) {
      tail += weight[m + 1];
      point[m] = std::min(tail / total, 1.0);
    }
    return;
  }
  for (int m = 0; m < dimension_; ++m) {
    const Axis& axis = axes_[m];
    point[m] = weight[m + 1] >= axis.end * weight[0]
                   ? 1
                   : axis.Stretch(weight[m + 1] / weight[0]) / lengths_[m];
  }
}

Vector Chart::PointOf(const VectorView& weight) const {
  Vector point(dimension_);
  PointOf(weight, point);
  return point;
}

Vector Chart::WeightOf(const VectorView& point) const {
  if (!is_box()) {
    Vector weight(dimension_ + 1);
    weight << 1, point;
    weight.head(dimension_) -= point;
    return weight;
  }
  Vector ratios(dimension_);
  for (int m = 0; m < dimension_; ++m) {
    const Axis& axis = axes_[m];
    const double growth = std::expm1(point[m] * lengths_[m]);
    ratios[m] = point[m] >= 1
                    ? axis.end
                    : growth / (1 / axis.low - (growth + 1) / axis.high);
  }
  return WeightOfRatios(ratios);
}

void Chart::InOneSimplex(const VectorView& weight,
                         Eigen::Ref<Vector> barycentric) const {
  if (!is_box()) {
    barycentric = weight / weight.sum();
    return;
  }
  PointOf(weight, barycentric.tail(dimension_));
  barycentric.tail(dimension_) /= dimension_;
  barycentric[0] = 1 - barycentric.tail(dimension_).sum();
}

}  // namespace bezmap
