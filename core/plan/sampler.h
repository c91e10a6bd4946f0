#ifndef BEZMAP_CORE_PLAN_SAMPLER_H_
#define BEZMAP_CORE_PLAN_SAMPLER_H_

#include <memory>

#include "absl/functional/function_ref.h"
#include "core/plan/assessment.h"

namespace bezmap {

// Chooses the weights that a map is fitted to and audited on, by one of two
// strategies. A mesh is refined where it looks wrong, and audited once it looks
// right, or beside the few nodes that are forecast to make it so. One simplex
// is audited in every round, and then fitted to those weights.
class Sampler {
 public:
  // The most numbers that a map's control points may hold.
  static constexpr Index kMaxMapValues = 100'000'000;

  // `problem` and `settings` must outlive it.
  static std::unique_ptr<const Sampler> Create(const Problem& problem,
                                               const Settings& settings);
  virtual ~Sampler() = default;

  // Null unless the map is meshed, and has begun.
  virtual absl::StatusOr<std::shared_ptr<const Mesh>> MeshOf(
      const Plan& /*plan*/) const {
    return nullptr;
  }
  virtual bool is_meshed() const { return false; }
  // Sets the tasks of the map's first round.
  virtual void Start(Plan& plan) const = 0;
  // Whether the plan's round is an audit large enough to vouch for the map.
  virtual bool IsAudit(const Plan& plan) const = 0;
  // Sets the next round's tasks, or the reason why there are none.
  void Continue(const Assessment& assessment, bool audited, Plan& plan) const;

  // Whether there is room for several audits. A smaller budget asks for a rough
  // map.
  bool HasAmpleBudget() const;

  // Whether the plan's round is an audit that leaves no room for another.
  bool IsLastRound(const Plan& plan) const;

  // Adds a task for each node from `first` on.
  void AddNodeTasks(
      const Mesh& mesh, Index first, Plan& plan,
      absl::FunctionRef<bool(Index)> needs_folds = [](Index /*node*/) {
        return true;
      }) const;

 protected:
  Sampler(const Problem& problem, const Settings& settings)
      : problem_(problem), settings_(settings) {}

  virtual void AddTasks(const Assessment& assessment, bool audited,
                        bool stalled, Plan& plan) const = 0;
  // `assessment` is null before the first map.
  void AddAudit(const Assessment* assessment, int size, Plan& plan) const;
  // For a mesh of this many samples.
  int AuditSize(int samples = 0) const;
  int dimension() const { return static_cast<int>(problem_.objectives()) - 1; }

  const Problem& problem_;
  const Settings& settings_;

 private:
  bool HasStalled(const Plan& plan) const;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_SAMPLER_H_
