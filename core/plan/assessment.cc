#include "core/plan/assessment.h"

#include <algorithm>
#include <cmath>

#include "core/base/status.h"
#include "core/plan/audit.h"

namespace bezmap {
namespace {

// Weights from each draw that measure the cells' probabilities.
constexpr Index kProbes = 1024;

}  // namespace

absl::Status CheckFinite(const Map& map) {
  if (map.net.control_points.allFinite()) return absl::OkStatus();
  return NotReady("the fit overflowed; the samples are too large");
}

absl::StatusOr<Assessment> Assessment::Of(
    const std::shared_ptr<const Problem>& problem, const Settings& settings,
    const Chart& chart, std::shared_ptr<const Mesh> mesh,
    const Samples& samples, Index stride) {
  const Samples fitted = Filter(
      samples, [](const Task& task) { return task.role != Role::kSelection; });
  if (fitted.empty()) return NotReady("no weight has been solved");
  BEZMAP_ASSIGN_OR_RETURN(
      MapFit fit,
      mesh ? FitMeshMap(problem, chart, std::move(mesh), fitted, settings.map)
           : FitSimplexMap(problem, chart, fitted, settings.map));
  BEZMAP_RETURN_IF_ERROR(CheckFinite(fit.map));
  Assessment assessment{std::move(fit), {}};
  Random random(settings.seed, ~uint64_t{0});
  for (const Draw draw : DrawsOf(*problem))
    assessment.estimates.push_back(EstimateError(
        assessment.fit, DrawPool(*problem, draw, kProbes, random), stride));
  return assessment;
}

double Assessment::ExpectedBound(const Plan& plan) const {
  double square = 0;
  for (size_t k = 0; k < estimates.size(); ++k)
    square = std::max(square, estimates[k].total * plan.calibration[k]);
  return std::sqrt(square);
}

void Assessment::ScoreAudit(const Map& audited, const Samples& audit,
                            Plan& plan) const {
  plan.error = 0;
  for (size_t k = 0; const Draw draw : DrawsOf(*audited.problem)) {
    const ErrorEstimate& estimate = estimates[k];
    const double bound =
        BoundSquaredError(audited, fit.importance, draw, audit);
    const double relative = bound > 0 ? bound / estimate.mean_square : 0;
    plan.error = std::max(plan.error, std::sqrt(relative));
    if (std::isfinite(relative) && std::isnormal(estimate.total))
      plan.calibration[k] = relative / estimate.total;
    ++k;
  }
}

// Cell errors are relative to the solutions of the last draw: the tuning range
// if there is one.
void Assessment::SetCellErrors(const Plan& plan) {
  const double mean_square = estimates.back().mean_square;
  const double scale =
      mean_square > 0 ? plan.calibration.back() / mean_square : 0;
  for (const double square : fit.cell_squares)
    fit.map.cell_errors.push_back(
        std::isinf(square) ? square : std::sqrt(square * scale));
  for (const int cell : fit.unsolved_cells)
    fit.map.cell_errors[cell] = kInfinity;
}

}  // namespace bezmap
