#include "core/plan/error_scale.h"

#include <algorithm>
#include <cmath>

#include "core/problem/selection.h"

namespace bezmap {
namespace {

constexpr double kReferenceStrength = 1.0 / 3;
// Nobody should choose an overfit model, so its error counts for this share.
constexpr double kOverfitShare = 0.1;

// Folds that all agree have no standard error, so a unit is at least this share
// of cv_mean.
constexpr double kLeastUnitShare = 1e-3;

}  // namespace

ErrorScale::ErrorScale(const MapFit& fit, const std::optional<Answer>& least,
                       const Pool& probes)
    : by_own_size_(fit.map.problem->data), least_(least.value_or(Answer())) {
  const Problem& problem = *fit.map.problem;
  if (least)
    least_unit_ =
        std::max(least->cv_se, kLeastUnitShare * std::abs(least->cv_mean));
  if (!problem.data) {
    Vector squares(probes.weights.rows());
    ForEachSolution(
        fit.map, probes.weights, [&](Index row, const VectorView& solution) {
          squares[row] = solution.cwiseProduct(fit.importance).squaredNorm();
        });
    least_square_ = squares.sum() * probes.share;
    return;
  }
  const Vector mix = UnitRatios(problem);
  least_square_ =
      PredictSolutions(fit.map, WeightOfRatios(kReferenceStrength *
                                               TopStrength(problem, mix) * mix)
                                    .transpose())
          .squaredNorm();
  // Bounds may hold that model at zero.
  if (least_square_ == 0) least_square_ = fit.sample_square;
  if (least)
    least_model_square_ = (least->solution.cwiseProduct(problem.data->scales) /
                           problem.data->target_scale)
                              .squaredNorm();
  // No smooth map follows a count to within less than one row.
  if (problem.stepwise_measure)
    least_unit_ =
        std::max(least_unit_, 1 / (kValidationTolerance * problem.rows()));
}

double ErrorScale::ValidationUnit(const Miss& miss) const {
  return std::max(miss.figures.se, least_unit_);
}

double ErrorScale::SquaredError(const Miss& miss, Quantity quantity) const {
  if (quantity == Quantity::kValidation) {
    const double unit = ValidationUnit(miss);
    return std::pow(unit > 0 ? miss.validation / unit : 0 * miss.validation, 2);
  }
  const double divisor =
      std::max(least_square_, by_own_size_ ? miss.truth_square : 0);
  return divisor > 0 ? miss.square / divisor : 0;
}

bool ErrorScale::IsOverfit(const Miss& miss, double doubt) const {
  return miss.truth_square > least_model_square_ &&
         bezmap::IsOverfit(miss.figures.mean - doubt * ValidationUnit(miss),
                           least_);
}

double ErrorScale::Weight(const Miss& miss, double doubt) const {
  return IsOverfit(miss, doubt) ? kOverfitShare * kOverfitShare : 1;
}

}  // namespace bezmap
