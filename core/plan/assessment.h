#ifndef BEZMAP_CORE_PLAN_ASSESSMENT_H_
#define BEZMAP_CORE_PLAN_ASSESSMENT_H_

#include <memory>
#include <vector>

#include "core/plan/error_estimate.h"
#include "core/plan/plan.h"
#include "core/plan/settings.h"
#include "core/problem/selection.h"

namespace bezmap {

// A map that has just been fitted, and what its own evidence says of its
// errors.
class Assessment {
 public:
  // `fit` and `settings` must outlive it.
  Assessment(MapFit& fit, const Settings& settings, const Selection& selection);

  const Map& map() const { return fit_.map; }
  // The solution's under each draw, and cv_mean's over the tuning draws, which
  // is the one at validation().
  const std::vector<ErrorEstimate>& estimates() const { return estimates_; }
  size_t validation() const { return draws_.size(); }

  // The square that an audit would probably find, by the plan's calibration.
  double ExpectedSquare(const Plan& plan, size_t estimate) const;
  // Sets the plan's two errors to that, times `caution`.
  void Forecast(double caution, Plan& plan) const;
  // Sets those and the calibration from an audit of the earlier map.
  void ScoreAudit(const Map& audited, const Samples& audit, Plan& plan) const;
  // Gives the map its cells' errors, and withholds the figures that it is
  // unsure of.
  void CompleteMap(const Plan& plan);

 private:
  void AddValidationEstimate();
  bool IsValidated(size_t cell, const Plan& plan) const;

  MapFit& fit_;
  const Settings& settings_;
  std::vector<Draw> draws_;
  std::vector<ErrorScale> scales_;
  std::vector<DrawOnMap> on_map_;
  std::vector<ErrorEstimate> estimates_;
  std::vector<size_t> validated_draws_;  // None if cv_mean is not audited.
  double least_aicc_ = -kInfinity;
};

// Fits all but the selection's samples, on `mesh` or else with one simplex.
absl::StatusOr<MapFit> FitMap(const std::shared_ptr<const Problem>& problem,
                              const Settings& settings, const Plan& plan,
                              std::shared_ptr<const Mesh> mesh,
                              const Samples& samples);

// FailedPrecondition if a fit has overflowed.
absl::Status CheckFinite(const Map& map);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_ASSESSMENT_H_
