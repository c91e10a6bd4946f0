#ifndef BEZMAP_SERVER_STORE_STATE_H_
#define BEZMAP_SERVER_STORE_STATE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "bezmap/v1/records.pb.h"
#include "core/map/map.h"
#include "core/plan/plan.h"
#include "proto/spec.h"

namespace bezmap {

// All that a fit produces. Immutable once stored.
struct State {
  Plan plan;
  int64_t first_task = 0;          // The number of plan.tasks[0].
  std::shared_ptr<const Map> map;  // Null before the first.
  int64_t map_version = 0;
  double error = kInfinity;
  v1::Selection selected;
  int64_t fitted_unrequested = 0;
  // The map was fitted to a sample since deleted, or is lost.
  bool stale = false;
  std::string notice;
  int64_t revision = 0;  // Each stored state has the next.
  // These replace the spec's, unless they are 0.
  double tolerance = 0;
  int max_samples = 0;
  // Set for a session made of a map file, or interrupted: how many samples that
  // map had.
  std::optional<int64_t> imported_samples;

  // The open round's task of this number, or null.
  const Task* FindTask(int64_t number) const;

  // Whether no fit has succeeded yet, or the notice says why there is no map.
  bool MayLackMap() const { return map_version == 0 || !notice.empty(); }
  // Owes a refit in place of a damaged map. False if it has no samples for one.
  bool LoseMap();
  bool HasLostMap() const { return stale && !map && map_version > 0; }
};

// Without the map.
v1::StateRecord ToRecord(const State& state);
absl::StatusOr<State> FromRecord(const v1::StateRecord& record,
                                 const Problem& problem);

// The spec's, with the state's tolerance and budget.
Settings SettingsOf(const Spec& spec, const State& state);
v1::SessionSpec SpecOf(const Spec& spec, const State& state);

// The part of the status that the state decides, without the selected models.
v1::SessionStatus SummaryOf(const Spec& spec, const State& state);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_STORE_STATE_H_
