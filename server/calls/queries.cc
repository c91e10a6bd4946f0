#include "server/calls/queries.h"

#include <utility>

#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/map/columns.h"
#include "core/plan/planner.h"
#include "core/plan/selector.h"
#include "core/problem/stand_in.h"
#include "proto/answers.h"
#include "proto/enums.h"
#include "proto/questions.h"
#include "server/calls/leases.h"

namespace bezmap {
namespace {

// By the problem's stand-in if it has one, and else by workers.
absl::StatusOr<Samples> Solve(Session& session, const std::vector<Task>& tasks,
                              const Caller& caller) {
  const StandIn* stand_in = session.spec().problem->stand_in.get();
  if (stand_in == nullptr) return SolveNow(session, tasks, caller);
  // Between batches, a caller that has left is noticed.
  constexpr Index kBatch = 32;
  const std::shared_ptr<const State> state = session.state();
  Samples samples;
  for (Index first = 0; first < std::ssize(tasks); first += kBatch) {
    BEZMAP_RETURN_IF_ERROR(caller.CheckWaiting());
    std::vector<absl::StatusOr<Sample>> solved(
        std::min(kBatch, std::ssize(tasks) - first));
    ParallelFor(std::ssize(solved), 1, [&](Index i, Index /*end*/) {
      const Task& task = tasks[first + i];
      solved[i] = stand_in->Solve(
          task, WarmStart({}, state->map.get(), task, std::nullopt));
    });
    for (absl::StatusOr<Sample>& sample : solved) {
      BEZMAP_RETURN_IF_ERROR(sample.status());
      samples.push_back(std::make_shared<Sample>(*std::move(sample)));
    }
  }
  return samples;
}

absl::StatusOr<Samples> SolveExactly(Session& session,
                                     const MatrixView& weights,
                                     const Caller& caller) {
  std::vector<Task> tasks;
  tasks.reserve(weights.rows());
  for (Index i = 0; i < weights.rows(); ++i) tasks.push_back({weights.row(i)});
  return Solve(session, tasks, caller);
}

v1::QueryResponse Wrap(v1::Answer answer, const Session& session,
                       const State& state) {
  v1::QueryResponse response;
  *response.mutable_answer() = std::move(answer);
  response.set_map_version(state.map_version);
  response.set_session(session.name());
  return response;
}

}  // namespace

absl::Status CheckHasMap(Session& session, const State& state) {
  if (state.map) return absl::OkStatus();
  if (state.HasLostMap()) BEZMAP_RETURN_IF_ERROR(session.trouble());
  if (session.spec().settings.skip_map)
    return NotReady("session '", session.name(),
                    "' was made with skip_map, and has no map");
  BEZMAP_ASSIGN_OR_RETURN(const v1::SessionStatus status, session.ReadStatus());
  if (status.notice().empty() && status.open_tasks() == 0) {
    return NotReady("session '", session.name(), "' has no map yet, and ",
                    status.samples(), " samples");
  }
  return NotReady(
      "session '", session.name(), "' has no map yet: ",
      status.notice().empty()
          ? absl::StrCat(
                status.open_tasks(),
                " weights of its first round are unsolved, and it has ",
                status.workers(), " workers and ", status.samples(), " samples")
          : status.notice());
}

absl::StatusOr<v1::QueryResponse> Respond(Session& session,
                                          const v1::QueryRequest& request,
                                          const Caller& caller) {
  const Problem& problem = *session.spec().problem;
  BEZMAP_ASSIGN_OR_RETURN(const Vector weight, ParseWeight(problem, request));
  const std::shared_ptr<const State> state = session.state();
  if (request.exact()) {
    BEZMAP_ASSIGN_OR_RETURN(const Samples solved,
                            SolveExactly(session, weight.transpose(), caller));
    return Wrap(ToProto(AnswerOf(problem, *solved[0])), session, *state);
  }
  BEZMAP_RETURN_IF_ERROR(CheckHasMap(session, *state));
  return Wrap(ToProto(AnswerAt(*state->map, weight)), session, *state);
}

absl::StatusOr<v1::BatchQueryResponse> Respond(
    Session& session, const v1::BatchQueryRequest& request,
    const Caller& caller) {
  const Problem& problem = *session.spec().problem;
  BEZMAP_ASSIGN_OR_RETURN(const auto weights, ParseWeights(problem, request));
  // For the answers, and their copy as they are packed or sent.
  BEZMAP_RETURN_IF_ERROR(caller.Reserve(2 * sizeof(double) * weights.rows() *
                                        MaxColumns(problem)));
  const std::shared_ptr<const State> state = session.state();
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
  table.set_session(session.name());
  if (!request.packed_weights().empty()) {
    table.set_packed_values(table.values().data(),
                            table.values_size() * sizeof(double));
    table.clear_values();
  }
  return table;
}

absl::StatusOr<v1::CrossValidateResponse> Respond(
    Session& session, const v1::CrossValidateRequest& request,
    const Caller& caller) {
  // As service.proto promises.
  constexpr double kAccuracy = 1e-4;
  if (request.lambdas_size() > kMaxExactWeights)
    return Invalid("there are more than ", kMaxExactWeights,
                   " lambdas; split them");
  std::vector<Task> tasks;
  for (const double lambda : request.lambdas()) {
    BEZMAP_ASSIGN_OR_RETURN(
        Vector weight,
        WeightOfLambda(*session.spec().problem, lambda,
                       request.has_alpha() ? std::optional(request.alpha())
                                           : std::nullopt));
    tasks.push_back({.weight = std::move(weight),
                     .needs_freedom = false,
                     .accuracy = kAccuracy});
  }
  BEZMAP_ASSIGN_OR_RETURN(const Samples solved, Solve(session, tasks, caller));
  v1::CrossValidateResponse response;
  for (const auto& sample : solved)
    response.mutable_fold_losses()->Add(sample->fold_losses.begin(),
                                        sample->fold_losses.end());
  return response;
}

absl::StatusOr<v1::QueryResponse> Respond(Session& session,
                                          const v1::SelectModelRequest& request,
                                          const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const Rule rule,
                          kSelectionRules.FromProto(request.rule()));
  const Spec& spec = session.spec();
  std::optional<double> alpha = spec.settings.alpha;
  if (request.has_alpha()) {
    BEZMAP_RETURN_IF_ERROR(CheckAlpha(*spec.problem, request.alpha()));
    alpha = request.alpha();
  }
  const std::shared_ptr<const State> state = session.state();
  if (const v1::Answer* settled = FindModel(state->selected, rule);
      settled != nullptr && alpha == spec.settings.alpha) {
    return Wrap(*settled, session, *state);
  }
  BEZMAP_RETURN_IF_ERROR(CheckHasMap(session, *state));
  absl::StatusOr<Selection> selection = Selection();
  if (spec.problem->has_loss() && state->map->channels.validation) {
    selection = SettleSelection(*spec.problem, alpha,
                                [&](const std::vector<Task>& tasks) {
                                  return Solve(session, tasks, caller);
                                });
  }
  if (absl::IsFailedPrecondition(selection.status())) {
    selection = ProposeSelection(*state->map, alpha);
    if (!(*selection)[rule] && !state->map->unvalidated_cells.empty()) {
      return NotReady("the map is too coarse for the rule ", RuleName(rule),
                      "; a worker or `select --data` would settle it");
    }
  }
  BEZMAP_RETURN_IF_ERROR(selection.status());
  if (const std::optional<Answer>& model = (*selection)[rule]) {
    return Wrap(ToProto(*model), session, *state);
  }
  if (rule != Rule::kAicc) {
    return NotReady("the rule ", RuleName(rule),
                    " needs samples with fold losses");
  }
  return NotReady(spec.problem->data ? "the data has too few rows for AICc"
                                     : "AICc needs a built-in problem");
}

absl::StatusOr<v1::QueryResponse> Respond(
    Session& session, const v1::FindTradeOffRequest& request,
    const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const TradeOff question,
                          FromProto(request, session.spec()));
  const std::shared_ptr<const State> state = session.state();
  BEZMAP_RETURN_IF_ERROR(CheckHasMap(session, *state));
  const Map& map = *state->map;
  BEZMAP_ASSIGN_OR_RETURN(TradeOffSearch search,
                          TradeOffSearch::Create(map, question));
  BEZMAP_ASSIGN_OR_RETURN(const Matrix finalists,
                          search.Run([&] { return caller.CheckWaiting(); }));
  const absl::StatusOr<Samples> solved =
      SolveExactly(session, finalists, caller);
  if (absl::IsFailedPrecondition(solved.status())) {
    return Wrap(ToProto(AnswerAt(map, finalists.row(0))), session, *state);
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
  return Wrap(ToProto(*best), session, *state);
}

}  // namespace bezmap
