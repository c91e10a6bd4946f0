#include "server/session/session.h"

#include <utility>

#include "core/base/status.h"
#include "spdlog/spdlog.h"

namespace bezmap {

v1::SessionStatus StatusOf(const ServiceContext& context,
                           const SessionEntry& entry) {
  const Ledger& ledger = entry.ledger;
  v1::SessionStatus status = ledger.summary();
  status.set_samples(ledger.samples());
  status.set_open_tasks(static_cast<int>(CountUnsolved(ledger)));
  status.set_workers(context.roster.CountFor(entry, context.clock.Now()));
  if (status.notice().empty() && !ledger.round().last_failure().empty() &&
      status.phase() != v1::PHASE_FINISHED) {
    status.set_notice("a task failed: " + ledger.round().last_failure());
  }
  if (status.notice().empty() && ledger.paused())
    status.set_notice("the session is paused");
  if (status.notice().empty() && status.phase() != v1::PHASE_FINISHED)
    status.set_notice(context.stalls.Of(entry.uid));
  if (!context.store_is_up)
    status.set_notice("the store is unavailable, so this may be out of date");
  absl::Status trouble = entry.damage;
  trouble.Update(context.troubles.Of(entry.name, entry.uid));
  if (!trouble.ok()) status.set_notice(std::string(trouble.message()));
  return status;
}

Session::Session(ServiceContext& context, const SessionEntry& entry, Spec spec,
                 std::shared_ptr<const State> state)
    : context_(context),
      name_(entry.name),
      uid_(entry.uid),
      spec_(std::move(spec)),
      state_(std::move(state)),
      entry_(entry) {}

std::shared_ptr<const State> Session::state() const {
  const MutexLock lock(mutex_);
  return state_;
}

void Session::Publish(std::shared_ptr<const State> state) {
  const MutexLock lock(mutex_);
  if (state->revision <= state_->revision) return;
  // Swapped, so that the old map is freed after the lock is.
  state_.swap(state);
  SetTrouble(absl::OkStatus());
}

absl::StatusOr<std::shared_ptr<const State>> Session::StateAt(
    int64_t revision) {
  if (std::shared_ptr<const State> known = state(); known->revision >= revision)
    return known;
  const MutexLock lock(load_mutex_);
  if (const std::shared_ptr<const State> known = state();
      known->revision < revision) {
    BEZMAP_ASSIGN_OR_RETURN(
        auto loaded, context_.store->LoadState(uid_, spec_, known.get()));
    Publish(std::move(loaded));
  }
  return state();
}

absl::StatusOr<SessionEntry> Session::ReadEntry() const {
  absl::StatusOr<SessionEntry> entry = context_.store->Find(name_);
  if (entry.ok() ? entry->uid != uid_ : absl::IsNotFound(entry.status())) {
    return NotFound("session '", name_, "' has been deleted");
  }
  BEZMAP_RETURN_IF_ERROR(entry.status());
  context_.clock.CatchUp(entry->ledger.last_lease());
  const MutexLock lock(mutex_);
  if (entry->ledger.revision() != entry_.ledger.revision() ||
      entry->ledger.samples() != entry_.ledger.samples() ||
      entry->ledger.paused() != entry_.ledger.paused())
    entry_ = *entry;
  return entry;
}

absl::StatusOr<SessionEntry> Session::LatestEntry() const {
  absl::StatusOr<SessionEntry> entry = ReadEntry();
  if (!absl::IsUnavailable(entry.status())) return entry;
  context_.store_is_up = false;
  const MutexLock lock(mutex_);
  return entry_;
}

// A standby that takes over may lack the last writes.
absl::Status Session::Rewind() {
  const MutexLock loading(load_mutex_);
  BEZMAP_ASSIGN_OR_RETURN(auto loaded,
                          context_.store->LoadState(uid_, spec_, nullptr));
  spdlog::warn("session {}: the store has gone back to an earlier state",
               name_);
  const MutexLock lock(mutex_);
  state_.swap(loaded);
  return absl::UnavailableError(
      "the store has gone back to an earlier state; repeat the call");
}

absl::StatusOr<v1::SessionStatus> Session::ReadStatus() {
  BEZMAP_ASSIGN_OR_RETURN(SessionEntry entry, LatestEntry());
  BEZMAP_ASSIGN_OR_RETURN(const auto latest, StateAt(entry.ledger.revision()));
  // The state may be the newer, and the selected models must go with its phase.
  *entry.ledger.mutable_summary() = SummaryOf(spec_, *latest);
  v1::SessionStatus status = StatusOf(context_, entry);
  *status.mutable_selected() = latest->selected;
  return status;
}

absl::Status Session::Update(Store::Durability durability,
                             Store::Change change) {
  bool due = false;
  bool offers = false;
  bool behind = false;
  const int64_t known = state()->revision;
  BEZMAP_RETURN_IF_ERROR(
      context_.store->Update(uid_, durability, [&](Transaction& transaction) {
        behind = transaction.ledger().revision() < known;
        if (behind) return absl::OkStatus();
        const Millis before = OfferTime(transaction.ledger());
        BEZMAP_RETURN_IF_ERROR(change(transaction));
        offers = OfferTime(transaction.ledger()) < before;
        due = IsDue(transaction.ledger());
        return absl::OkStatus();
      }));
  if (behind) return Rewind();
  if (offers) context_.tasks.Raise();
  if (due) context_.on_due(name_);
  return absl::OkStatus();
}

absl::Status Session::UpdateState(StateChange change) {
  for (int64_t revision = 0;;) {
    BEZMAP_ASSIGN_OR_RETURN(const auto known, StateAt(revision));
    std::shared_ptr<State> next;
    BEZMAP_RETURN_IF_ERROR(
        Update(Store::Durability::kSynced,
               [&](Transaction& transaction) -> absl::Status {
                 next = nullptr;
                 revision = transaction.ledger().revision();
                 if (revision != known->revision) return absl::OkStatus();
                 BEZMAP_ASSIGN_OR_RETURN(next, change(transaction, *known));
                 if (!next) return absl::OkStatus();
                 next->revision = revision + 1;
                 RecordState(spec_, *next, transaction.ledger());
                 BEZMAP_RETURN_IF_ERROR(
                     transaction.PutState(next, next->map != known->map));
                 return HasConverged(transaction.ledger())
                            ? PromoteAliases(name_, transaction.aliases())
                            : absl::OkStatus();
               }));
    if (next) {
      const bool finished = next->plan.phase == Phase::kFinished;
      Publish(std::move(next));
      changed_.Raise();
      if (finished) context_.tasks.Raise();
    }
    if (revision == known->revision) return absl::OkStatus();
  }
}

}  // namespace bezmap
