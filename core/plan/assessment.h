#ifndef BEZMAP_CORE_PLAN_ASSESSMENT_H_
#define BEZMAP_CORE_PLAN_ASSESSMENT_H_

#include <memory>
#include <vector>

#include "core/plan/error_estimate.h"
#include "core/plan/plan.h"
#include "core/plan/settings.h"

namespace bezmap {

// A map that has just been fitted, and what its own evidence says of its error.
struct Assessment {
  // Fits all but the selection's samples, on `mesh` or else with one simplex.
  // Only every stride-th probe is evaluated.
  static absl::StatusOr<Assessment> Of(
      const std::shared_ptr<const Problem>& problem, const Settings& settings,
      const Chart& chart, std::shared_ptr<const Mesh> mesh,
      const Samples& samples, Index stride);

  // What an audit would probably find, by the plan's calibration.
  double ExpectedBound(const Plan& plan) const;
  // Sets the plan's error and calibration from an audit of the earlier map.
  void ScoreAudit(const Map& audited, const Samples& audit, Plan& plan) const;
  void SetCellErrors(const Plan& plan);

  MapFit fit;
  std::vector<ErrorEstimate> estimates;  // For each draw.
};

// FailedPrecondition if a fit has overflowed.
absl::Status CheckFinite(const Map& map);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_ASSESSMENT_H_
