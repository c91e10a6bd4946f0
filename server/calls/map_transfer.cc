#include "server/calls/map_transfer.h"

#include "core/base/status.h"
#include "google/protobuf/util/message_differencer.h"
#include "proto/enums.h"
#include "proto/map_file.h"
#include "server/calls/queries.h"

namespace bezmap {

absl::StatusOr<std::string> ExportMapFile(Session& session) {
  BEZMAP_ASSIGN_OR_RETURN(const SessionEntry entry, session.LatestEntry());
  BEZMAP_ASSIGN_OR_RETURN(const auto state,
                          session.StateAt(entry.ledger.revision()));
  BEZMAP_RETURN_IF_ERROR(CheckHasMap(session, *state));
  v1::MapFile file;
  *file.mutable_spec() = SpecOf(session.spec(), *state);
  if (file.spec().has_builtin())
    file.mutable_spec()->mutable_builtin()->clear_stays_with_workers();
  // Files travel, and the moments of wide data all but give its rows away.
  const Problem& problem = *session.spec().problem;
  const bool is_tall = problem.rows() > static_cast<double>(problem.outputs());
  if (!state->map->uses_loss_model() && !(problem.stand_in && is_tall))
    DropLossModel(*file.mutable_spec());
  *file.mutable_status() = SummaryOf(session.spec(), *state);
  file.mutable_status()->set_samples(entry.ledger.samples());
  *file.mutable_status()->mutable_selected() = state->selected;
  *file.mutable_map() = ToProto(*state->map);
  return EncodeMapFile(file);
}

absl::StatusOr<std::pair<Spec, State>> ImportMapFile(
    absl::string_view content) {
  BEZMAP_ASSIGN_OR_RETURN(v1::MapFile file, DecodeMapFile(content));
  if (file.spec().has_builtin())
    file.mutable_spec()->mutable_builtin()->set_stays_with_workers(true);
  BEZMAP_ASSIGN_OR_RETURN(Spec spec,
                          ParseSpec(std::move(*file.mutable_spec())));
  const v1::SessionStatus& status = file.status();
  for (const v1::Answer* model :
       {&status.selected().min(), &status.selected().one_se(),
        &status.selected().aicc()}) {
    if (model->ByteSizeLong() > 0 &&
        (model->solution_size() != spec.problem->outputs() ||
         (model->weight_size() != 0 &&
          model->weight_size() != spec.problem->objectives()) ||
         (model->objectives_size() != 0 &&
          model->objectives_size() != spec.problem->objectives()))) {
      return Invalid("the selected models do not fit the map");
    }
  }
  BEZMAP_ASSIGN_OR_RETURN(const StopReason reason,
                          kStopReasons.FromProto(status.stop_reason()));
  State state{.plan = {.phase = Phase::kFinished, .stop_reason = reason},
              .map_version = status.map_version(),
              .error = status.has_error() ? status.error() : kInfinity,
              .selected = status.selected(),
              .notice = status.notice(),
              .imported_samples = status.samples()};
  BEZMAP_ASSIGN_OR_RETURN(
      state.map, FromProto(std::move(*file.mutable_map()), spec.problem));
  state.plan.chart = state.map->chart;
  return std::pair(std::move(spec), std::move(state));
}

bool IsImportOf(const Session& session, const Spec& spec, const State& state) {
  const std::shared_ptr<const State> own = session.state();
  using google::protobuf::util::MessageDifferencer;
  return own->imported_samples && own->map &&
         MessageDifferencer::Equals(session.spec().message.provenance(),
                                    spec.message.provenance()) &&
         Differences(session.spec().message, spec.message).empty() &&
         ToProto(*own->map).SerializeAsString() ==
             ToProto(*state.map).SerializeAsString();
}

}  // namespace bezmap
