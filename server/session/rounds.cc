#include "server/session/rounds.h"

#include <chrono>
#include <utility>

#include "core/base/catching.h"
#include "core/base/status.h"
#include "core/plan/planner.h"
#include "core/plan/selector.h"
#include "proto/answers.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

// A round is judged against the map that it began with, so that comes first.
bool ClosesRound(const State& state, const Ledger& ledger) {
  return IsRoundOver(ledger) && !state.HasLostMap();
}

State Fit(const Spec& spec, const State& before, const Ledger& ledger,
          const Samples& samples) {
  const bool close_round = ClosesRound(before, ledger);
  const Planner planner(spec.problem, SettingsOf(spec, before));
  absl::StatusOr<Progress> progress =
      close_round ? planner.Advance(before.plan, before.map, samples)
                  : planner.Refit(before.plan, before.map.get(), samples);
  State next = before;
  next.notice = std::string(progress.status().message());
  if (close_round) next.first_task += std::ssize(before.plan.tasks);
  if (progress.ok()) {
    next.plan = std::move(progress->plan);
    next.selected = ToProto(progress->selection);
    if (progress->map != before.map) {
      next.map = std::move(progress->map);
      next.error = progress->error;
      ++next.map_version;
    }
  } else if (close_round) {
    ++next.plan.round;
    next.plan.tasks.clear();
    next.plan.phase = Phase::kFinished;
    next.plan.stop_reason = StopReason::kFailedSolves;
  } else if (before.stale) {
    // No map is better than one that rests on a sample known to be wrong.
    next.map = nullptr;
    next.error = kInfinity;
  }
  if (close_round && next.plan.stop_reason == StopReason::kFailedSolves) {
    if (progress.ok()) next.notice = "some weights could not be solved";
    if (!ledger.round().last_failure().empty())
      next.notice += ": " + ledger.round().last_failure();
  }
  // A round of the selection fits nothing, so a refit may still be owed.
  if (next.map != before.map || !close_round) {
    next.fitted_unrequested = ledger.unrequested();
    next.stale = false;
  }
  return next;
}

// It only saves work: a fit is stored only if the state has not moved. A claim
// lasts while its server gives news, so a frozen one holds nothing up.
absl::Status ClaimFit(Session& session, const Ledger& seen) {
  const Roster& roster = session.context().roster;
  if (!session.context().store->is_shared()) return absl::OkStatus();
  if (roster.IsAlive(seen.fitter()))
    return absl::AbortedError("another replica is fitting the session");
  return session.context().store->Update(
      session.uid(), Store::Durability::kUnsynced,
      [&](Transaction& transaction) {
        if (transaction.ledger().fitter() != seen.fitter())
          return absl::AbortedError("another replica came first");
        transaction.ledger().set_fitter(roster.server());
        return absl::OkStatus();
      });
}

absl::Status FitAndStore(Session& session, bool& refit) {
  BEZMAP_ASSIGN_OR_RETURN(const SessionEntry entry, session.ReadEntry());
  const Ledger& ledger = entry.ledger;
  if (!IsDue(ledger)) return absl::OkStatus();
  BEZMAP_RETURN_IF_ERROR(ClaimFit(session, ledger));

  const auto start = std::chrono::steady_clock::now();
  BEZMAP_ASSIGN_OR_RETURN(const auto before,
                          session.StateAt(ledger.revision()));
  refit = !ClosesRound(*before, ledger);
  // In order of id, so that the order of arrival makes no difference.
  Samples samples;
  BEZMAP_RETURN_IF_ERROR(session.context().store->ReadSamples(
      session.uid(), "", [&](StoredSample stored) {
        const int64_t number =
            TaskId::Parse(session.uid(), stored.id).value_or(TaskId()).number;
        if (!refit || before->FindTask(number) == nullptr)
          samples.push_back(std::move(stored.sample));
        return true;
      }));
  const auto next =
      std::make_shared<State>(Fit(session.spec(), *before, ledger, samples));
  samples.clear();
  absl::Status stored = session.UpdateState(
      [&](Transaction& /*transaction*/,
          const State& state) -> absl::StatusOr<std::shared_ptr<State>> {
        if (state.revision == ledger.revision()) return next;
        return absl::AbortedError("the session changed during the fit");
      });
  session.context().metrics.CountFit(
      stored.ok(),
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
          .count());
  BEZMAP_RETURN_IF_ERROR(stored);
  const bool finished = next->plan.phase == Phase::kFinished &&
                        before->plan.phase != Phase::kFinished;
  spdlog::log(finished ? spdlog::level::info : spdlog::level::debug,
              "session {}: {} with {} samples, map {}, error {:.3g}",
              session.name(), finished ? "finished" : "fitted",
              ledger.samples(), next->map_version, next->error);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<State>> Tighten(
    const Spec& spec, const State& state,
    const v1::UpdateSessionRequest& request) {
  const v1::SessionSpec old = SpecOf(spec, state);
  v1::SessionSpec wanted = old;
  if (request.has_tolerance()) wanted.set_tolerance(request.tolerance());
  if (request.has_max_samples()) wanted.set_max_samples(request.max_samples());
  if (wanted.tolerance() == old.tolerance() &&
      wanted.max_samples() == old.max_samples())
    return nullptr;
  if (spec.settings.design || state.imported_samples)
    return NotReady("the session's weights are fixed, so it cannot be refined");
  BEZMAP_ASSIGN_OR_RETURN(const Spec checked, ParseSpec(wanted));
  if (wanted.tolerance() > old.tolerance() ||
      wanted.max_samples() < old.max_samples()) {
    return Invalid("tolerance can only go down from ", old.tolerance(),
                   ", and max_samples up from ", old.max_samples());
  }
  if (Planner(spec.problem, checked.settings).is_meshed() !=
      Planner(spec.problem, SettingsOf(spec, state)).is_meshed()) {
    return NotReady(
        "the first budget was too small for a mesh; start a new session");
  }
  auto next = std::make_shared<State>(state);
  next->tolerance = wanted.tolerance();
  next->max_samples = wanted.max_samples();
  if (state.plan.stop_reason != StopReason::kNone) next->plan.Reopen();
  return next;
}

}  // namespace

absl::StatusOr<bool> FitIfDue(Session& session) {
  bool refit = false;
  const absl::Status status =
      Catching([&] { return FitAndStore(session, refit); });
  if (!absl::IsAborted(status) && !absl::IsNotFound(status))
    session.SetTrouble(status);
  BEZMAP_RETURN_IF_ERROR(status);
  return refit;
}

absl::Status RestoreLostMap(Session& session, const Caller& caller) {
  for (bool first = true; session.state()->HasLostMap(); first = false) {
    const uint64_t seen = session.changed().count();
    const int64_t lost = session.state()->revision;
    int64_t revision = 0;
    BEZMAP_RETURN_IF_ERROR(session.Update(
        Store::Durability::kUnsynced, [&](Transaction& transaction) {
          revision = transaction.ledger().revision();
          if (revision == lost) OweRefit(transaction.ledger());
          return absl::OkStatus();
        }));
    BEZMAP_ASSIGN_OR_RETURN(const auto state, session.StateAt(revision));
    if (!state->HasLostMap() || !session.trouble().ok()) break;
    if (first) spdlog::warn("session {}: {}", session.name(), state->notice);
    BEZMAP_RETURN_IF_ERROR(caller.CheckWaiting());
    session.changed().Await(seen);
  }
  return absl::OkStatus();
}

absl::Status Interrupt(Session& session) {
  Samples samples;
  BEZMAP_RETURN_IF_ERROR(session.context().store->ReadSamples(
      session.uid(), "", [&](StoredSample stored) {
        samples.push_back(std::move(stored.sample));
        return true;
      }));
  const Spec& spec = session.spec();
  return session.UpdateState([&](Transaction& transaction,
                                 const State& state) -> std::shared_ptr<State> {
    if (state.plan.phase == Phase::kFinished) return nullptr;
    auto next = std::make_shared<State>(state);
    next->first_task += std::ssize(state.plan.tasks);
    next->plan.tasks.clear();
    next->plan.phase = Phase::kFinished;
    next->plan.stop_reason = StopReason::kInterrupted;
    // The open round's samples are not on the map's mesh, so it is never
    // refitted.
    next->imported_samples = transaction.ledger().samples();
    if (!state.plan.selected) {
      next->selected =
          ToProto(SelectSoFar(*spec.problem, spec.settings.alpha, samples));
      next->notice =
          "interrupted during the search, so these are only the best models so "
          "far";
    }
    transaction.ledger().mutable_round()->clear_entries();
    return next;
  });
}

absl::Status ChangeSettings(Session& session,
                            const v1::UpdateSessionRequest& request) {
  return session.UpdateState([&](Transaction& transaction, const State& state) {
    absl::StatusOr<std::shared_ptr<State>> next =
        Tighten(session.spec(), state, request);
    if (next.ok() && request.has_paused())
      transaction.ledger().set_paused(request.paused());
    return next;
  });
}

}  // namespace bezmap
