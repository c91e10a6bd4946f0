#include "server/queries.h"

#include <utility>

#include "core/base/status.h"
#include "core/map/search.h"
#include "proto/answers.h"
#include "proto/map_file.h"
#include "proto/questions.h"

namespace bezmap {
namespace {

absl::Status CheckHasMap(const Session& session, const Session::State& state) {
  if (state.map) return absl::OkStatus();
  const v1::SessionStatus status = session.StatusOf(state);
  if (status.notice().empty() && status.open_tasks() == 0) {
    return NotReady("session '", session.name(), "' has no map yet, and ",
                    status.samples(), " samples");
  }
  return NotReady("session '", session.name(), "' has no map yet: ",
                  status.notice().empty()
                      ? absl::StrCat(status.open_tasks(),
                                     " weights of its first round are "
                                     "unsolved, and it has ",
                                     status.workers(), " workers and ",
                                     status.samples(), " samples")
                      : status.notice());
}

absl::StatusOr<Samples> SolveExactly(Session& session,
                                     const MatrixView& weights,
                                     const Caller& caller) {
  std::vector<Task> tasks;
  tasks.reserve(weights.rows());
  for (Index i = 0; i < weights.rows(); ++i) tasks.push_back({weights.row(i)});
  return session.dispatcher().SolveNow(tasks, caller);
}

v1::QueryResponse Respond(v1::Answer answer, const Session::State& state) {
  v1::QueryResponse response;
  *response.mutable_answer() = std::move(answer);
  response.set_map_version(state.map_version);
  return response;
}

}  // namespace

absl::StatusOr<v1::QueryResponse> AnswerQuery(Session& session,
                                              const v1::QueryRequest& request,
                                              const Caller& caller) {
  const Problem& problem = *session.spec().problem;
  BEZMAP_ASSIGN_OR_RETURN(const Vector weight, ParseWeight(problem, request));
  const std::shared_ptr<const Session::State> state = session.state();
  if (request.exact()) {
    BEZMAP_ASSIGN_OR_RETURN(const Samples solved,
                            SolveExactly(session, weight.transpose(), caller));
    return Respond(ToProto(AnswerOf(problem, *solved[0])), *state);
  }
  BEZMAP_RETURN_IF_ERROR(CheckHasMap(session, *state));
  return Respond(ToProto(AnswerAt(*state->map, weight)), *state);
}

absl::StatusOr<v1::BatchQueryResponse> AnswerBatch(
    Session& session, const v1::BatchQueryRequest& request,
    const Caller& caller) {
  const Problem& problem = *session.spec().problem;
  BEZMAP_ASSIGN_OR_RETURN(const auto weights, ParseWeights(problem, request));
  const std::shared_ptr<const Session::State> state = session.state();
  v1::BatchQueryResponse table;
  if (request.exact()) {
    BEZMAP_ASSIGN_OR_RETURN(const Samples solved,
                            SolveExactly(session, weights, caller));
    table = Tabulate(problem, solved);
  } else {
    BEZMAP_RETURN_IF_ERROR(CheckHasMap(session, *state));
    table = Tabulate(*state->map, weights);
  }
  table.set_map_version(state->map_version);
  return table;
}

absl::StatusOr<v1::QueryResponse> AnswerSelection(
    Session& session, const v1::SelectModelRequest& request,
    const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const Rule rule, FromProto(request.rule()));
  const Spec& spec = session.spec();
  SearchOptions options{spec.settings.seed, spec.settings.alpha};
  if (request.has_alpha()) {
    BEZMAP_RETURN_IF_ERROR(CheckAlpha(*spec.problem, request.alpha()));
    options.alpha = request.alpha();
  }
  const std::shared_ptr<const Session::State> state = session.state();
  if (const v1::Answer* settled = FindModel(state->selected, rule);
      settled != nullptr && options.alpha == spec.settings.alpha) {
    return Respond(*settled, *state);
  }
  BEZMAP_RETURN_IF_ERROR(CheckHasMap(session, *state));
  absl::StatusOr<Selection> selection = SettleSelection(
      *state->map, options, [&](const std::vector<Task>& tasks) {
        return session.dispatcher().SolveNow(tasks, caller);
      });
  if (absl::IsFailedPrecondition(selection.status())) {
    selection = ProposeSelection(*state->map, options);
  }
  BEZMAP_RETURN_IF_ERROR(selection.status());
  if (const std::optional<Answer>& model = (*selection)[rule]) {
    return Respond(ToProto(*model), *state);
  }
  if (rule != Rule::kAicc) {
    return NotReady("the rule ", RuleName(rule),
                    " needs samples with fold losses");
  }
  return NotReady(spec.problem->data ? "the data has too few rows for AICc"
                                     : "AICc needs a built-in problem");
}

absl::StatusOr<v1::QueryResponse> AnswerTradeOff(
    Session& session, const v1::FindTradeOffRequest& request,
    const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const TradeOff question,
                          FromProto(request, session.spec()));
  const std::shared_ptr<const Session::State> state = session.state();
  BEZMAP_RETURN_IF_ERROR(CheckHasMap(session, *state));
  const Map& map = *state->map;
  BEZMAP_ASSIGN_OR_RETURN(TradeOffSearch search,
                          TradeOffSearch::Create(map, question));
  BEZMAP_ASSIGN_OR_RETURN(const Matrix finalists, search.Run());
  const absl::StatusOr<Samples> solved =
      SolveExactly(session, finalists, caller);
  if (absl::IsFailedPrecondition(solved.status())) {
    return Respond(ToProto(AnswerAt(map, finalists.row(0))), *state);
  }
  BEZMAP_RETURN_IF_ERROR(solved.status());
  std::vector<Answer> answers;
  for (const auto& sample : *solved)
    answers.push_back(AnswerOf(*map.problem, *sample));
  const Answer* best = search.Best(answers);
  if (best == nullptr) {
    return NotReady(
        "the weights that meet the bounds on the map do not when they are "
        "solved");
  }
  return Respond(ToProto(*best), *state);
}

absl::StatusOr<std::string> ExportMapFile(const Session& session) {
  const std::shared_ptr<const Session::State> state = session.state();
  BEZMAP_RETURN_IF_ERROR(CheckHasMap(session, *state));
  v1::MapFile file;
  *file.mutable_spec() = session.spec().message;
  if (file.spec().has_builtin()) {
    file.mutable_spec()->mutable_builtin()->clear_stays_with_workers();
  }
  *file.mutable_status() = session.StatusOf(*state);
  file.mutable_status()->clear_workers();
  file.mutable_status()->clear_open_tasks();
  *file.mutable_map() = ToProto(*state->map);
  return EncodeMapFile(file);
}

absl::StatusOr<StoredSession> ImportMapFile(absl::string_view content) {
  BEZMAP_ASSIGN_OR_RETURN(v1::MapFile file, DecodeMapFile(content));
  StoredSession session{.spec = std::move(*file.mutable_spec()),
                        .map = std::move(*file.mutable_map())};
  const v1::SessionStatus& status = file.status();
  session.state.mutable_plan()->set_phase(v1::PHASE_FINISHED);
  session.state.mutable_plan()->set_stop_reason(status.stop_reason());
  session.state.set_map_version(status.map_version());
  session.state.set_error(status.has_error() ? status.error() : kInfinity);
  *session.state.mutable_selected() = status.selected();
  return session;
}

}  // namespace bezmap
