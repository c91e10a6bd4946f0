#ifndef BEZMAP_CORE_PLAN_PLANNER_H_
#define BEZMAP_CORE_PLAN_PLANNER_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/map/fit/fit.h"
#include "core/plan/error_estimate.h"
#include "core/plan/plan.h"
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

// Decides, round by round, which weights to solve: it settles the selected
// models, and then refines the mesh where the map looks wrong, and audits it.
// Every method is a pure function, so the same samples in the same order give
// the same map, whoever solved them and whenever.
class Planner {
 public:
  // The most numbers that a map's control points may hold.
  static constexpr Index kMaxMapValues = 100'000'000;

  // max_samples must be at least the number of objectives.
  Planner(std::shared_ptr<const Problem> problem, const Settings& settings);

  bool is_meshed() const { return meshed_; }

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
  struct Assessment {
    MapFit fit;
    std::vector<ErrorEstimate> estimates;  // For each draw.
  };

  // Null unless the map is meshed.
  absl::StatusOr<std::shared_ptr<const Mesh>> MeshOf(const Plan& plan) const;

  absl::StatusOr<Assessment> Assess(const Chart& chart,
                                    std::shared_ptr<const Mesh> mesh,
                                    const Samples& samples, Index stride) const;
  absl::StatusOr<Progress> FitWithoutAudit(const Plan& plan,
                                           const Samples& samples) const;
  // Sets the plan's error and calibration from this round's audit.
  void ScoreAudit(const Map& audited, const Assessment& assessment,
                  const Samples& round, Plan& plan) const;
  // Fills in the next round's tasks, or the reason why there are none.
  void PlanGrowth(const Assessment& assessment, bool audited, Plan& plan) const;
  bool PlanRefinement(const Assessment& assessment, int budget,
                      Plan& plan) const;
  void PlanAudit(const Map* map, int size, Plan& plan) const;
  void AddNodeTasks(const Mesh& mesh, Index first_node, Plan& plan) const;
  // False if the selection is settled, or has no fold losses to go by.
  bool PlanSelection(const Samples& samples, Plan& plan) const;
  void StartMap(Plan& plan) const;
  bool HasStalled(const Plan& plan) const;
  // For a mesh of this many samples.
  int AuditSize(int samples = 0) const;
  // Whether an audit, which has no folds, costs little beside a round of nodes.
  bool HasCheapAudits() const;
  // The expected bound at which an audit is due.
  double AuditThreshold(const Plan& plan) const;
  int SampleLimit() const;

  std::shared_ptr<const Problem> problem_;
  Settings settings_;
  int dimension_;
  std::vector<Draw> draws_;
  bool meshed_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_PLANNER_H_
