#include "server/store/state.h"

#include <cmath>

#include "core/base/status.h"
#include "proto/enums.h"
#include "proto/records.h"

namespace bezmap {

const Task* State::FindTask(int64_t number) const {
  const int64_t index = number - first_task;
  return index >= 0 && index < std::ssize(plan.tasks) ? &plan.tasks[index]
                                                      : nullptr;
}

bool State::LoseMap() {
  if (imported_samples) return false;
  map = nullptr;
  stale = true;
  notice = "the stored map is damaged, and is being refitted";
  return true;
}

v1::StateRecord ToRecord(const State& state) {
  v1::StateRecord record;
  *record.mutable_plan() = ToRecord(state.plan);
  record.set_first_task(state.first_task);
  record.set_map_version(state.map_version);
  record.set_error(state.error);
  *record.mutable_selected() = state.selected;
  record.set_fitted_unrequested(state.fitted_unrequested);
  record.set_stale(state.stale);
  record.set_notice(state.notice);
  record.set_revision(state.revision);
  record.set_tolerance(state.tolerance);
  record.set_max_samples(state.max_samples);
  if (state.imported_samples)
    record.set_imported_samples(*state.imported_samples);
  return record;
}

absl::StatusOr<State> FromRecord(const v1::StateRecord& record,
                                 const Problem& problem) {
  BEZMAP_ASSIGN_OR_RETURN(Plan plan, FromRecord(record.plan(), problem));
  return State{std::move(plan),
               record.first_task(),
               nullptr,
               record.map_version(),
               record.error(),
               record.selected(),
               record.fitted_unrequested(),
               record.stale(),
               record.notice(),
               record.revision(),
               record.tolerance(),
               record.max_samples(),
               record.has_imported_samples()
                   ? std::optional(record.imported_samples())
                   : std::nullopt};
}

Settings SettingsOf(const Spec& spec, const State& state) {
  Settings settings = spec.settings;
  if (state.tolerance > 0) settings.tolerance = state.tolerance;
  if (state.max_samples > 0) settings.max_samples = state.max_samples;
  return settings;
}

v1::SessionSpec SpecOf(const Spec& spec, const State& state) {
  v1::SessionSpec message = spec.message;
  if (state.tolerance > 0) message.set_tolerance(state.tolerance);
  if (state.max_samples > 0) message.set_max_samples(state.max_samples);
  return message;
}

v1::SessionStatus SummaryOf(const Spec& spec, const State& state) {
  v1::SessionStatus status;
  status.set_phase(kPhases.ToProto(state.plan.phase));
  status.set_stop_reason(kStopReasons.ToProto(state.plan.stop_reason));
  status.set_converged(
      state.plan.stop_reason == StopReason::kConverged &&
      (spec.settings.skip_map ||
       state.error <=
           (state.tolerance > 0 ? state.tolerance : spec.settings.tolerance)));
  if (std::isfinite(state.error)) status.set_error(state.error);
  status.set_map_version(state.map_version);
  if (state.map) {
    const std::shared_ptr<const Mesh>& mesh = state.map->mesh;
    status.set_cells(
        mesh ? static_cast<int>(mesh->cells().size() - mesh->cuts().size())
             : 1);
    status.set_degree(state.map->net.basis.degree());
  }
  status.set_notice(state.notice);
  return status;
}

}  // namespace bezmap
