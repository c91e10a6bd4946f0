#ifndef BEZMAP_CORE_PLAN_PLANNER_H_
#define BEZMAP_CORE_PLAN_PLANNER_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/map/fit/fit.h"
#include "core/plan/plan.h"
#include "core/plan/sampler.h"
#include "core/problem/draws.h"
#include "core/problem/selection.h"

namespace bezmap {

// Where a session stands after a fit.
struct Progress {
  Plan plan;
  std::shared_ptr<const Map> map;
  // The plan's error, or more if unrequested samples contradict the map.
  double error = kInfinity;
  Selection selection;
};

// Decides, round by round, which weights to solve:
//
//   kSelecting -> kRefining <-> kAuditing -> kFinished
//
// Search settles the selected models, and a Sampler then grows the map. A fixed
// design is one round instead.
//
// Every method is a pure function, so the same samples in the same order give
// the same map, whoever solved them and whenever.
class Planner {
 public:
  // `settings` must pass CheckSettings.
  Planner(std::shared_ptr<const Problem> problem, Settings settings);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;

  bool is_meshed() const { return sampler_->is_meshed(); }

  Plan Start() const;

  // Closes the plan's round. `map` is the one that it began with, or null.
  // `samples` are all there are; tasks without one were given up.
  absl::StatusOr<Progress> Advance(const Plan& plan,
                                   std::shared_ptr<const Map> map,
                                   const Samples& samples) const;

  // Takes in unrequested samples, or their removal, and keeps the plan.
  // `samples` must leave out those of the open round. `map` may be null.
  absl::StatusOr<Progress> Refit(const Plan& plan, const Map* map,
                                 const Samples& samples) const;

  // The nodes and design weights that are neither solved nor in the open round.
  absl::StatusOr<std::vector<Task>> MissingTasks(
      const Plan& plan, std::vector<Task> solved) const;

 private:
  // Each closes a round of its own phase.
  absl::StatusOr<Progress> AdvanceDesign(Plan next,
                                         const Samples& samples) const;
  absl::Status AdvanceMap(const Plan& plan, const Samples& samples,
                          Progress& progress) const;
  // Whether a plain map with this next round will not reach the tolerance, and
  // the problem has a LossModel to turn to.
  bool NeedsModel(const Plan& next) const;

  // False if the selection is settled, or has no fold losses to go by.
  bool PlanSelection(const Samples& samples, Plan& plan) const;
  absl::StatusOr<Progress> FitWithoutAudit(const Plan& plan,
                                           const Samples& samples) const;

  std::shared_ptr<const Problem> problem_;
  Settings settings_;
  std::unique_ptr<const Sampler> sampler_;
};

// A guess at the solution of a task, or empty. `index` is its place in the
// plan, if it has one. `map` may be null.
Vector WarmStart(const Plan& plan, const Map* map, const Task& task,
                 std::optional<Index> index);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_PLANNER_H_
