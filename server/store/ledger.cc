#include "server/store/ledger.h"

#include <algorithm>
#include <cmath>

#include "proto/records.h"

namespace bezmap {
namespace {

using Queue = v1::TaskQueue;

// A round ends with its slowest task, which a copy may overtake (Dean and
// Barroso 2013, "The tail at scale"). A small fleet would miss the workers that
// are still on copies when the next round begins.
constexpr int kLeastWorkersForCopies = 8;
constexpr int kMaxCopies = 2;
// Workers size their batches to take less than this, in milliseconds.
constexpr double kLeastDelay = 300;
// Moving by this factor toward each time finds their median.
constexpr double kMedianStep = 1.1;

Queue& QueueOf(TaskId id, Ledger& ledger) {
  return id.exact ? *ledger.mutable_exact() : *ledger.mutable_round();
}

// Entries ascend by number.
int PlaceOf(const Queue& queue, int64_t number) {
  return static_cast<int>(std::ranges::lower_bound(queue.entries(), number, {},
                                                   &Queue::Entry::number) -
                          queue.entries().begin());
}

Queue::Entry& TakeNext(Queue& queue) {
  Queue::Entry& entry = *queue.add_entries();
  entry.set_number(queue.next());
  queue.set_next(queue.next() + 1);
  return entry;
}

int64_t CountOpen(const Queue& queue) {
  return queue.end() - queue.next() +
         std::ranges::count_if(queue.entries(), [](const auto& entry) {
           return entry.worker().empty();
         });
}

Queue::Entry* HeldBy(TaskId id, const std::string& worker, Ledger& ledger) {
  const Queue::Entry* entry = FindEntry(ledger, id);
  if (entry == nullptr || worker.empty() || entry->worker() != worker)
    return nullptr;
  Queue& queue = QueueOf(id, ledger);
  return queue.mutable_entries(PlaceOf(queue, id.number));
}

// When a task that is out has taken long enough to be issued once more.
Millis CopyTime(const Queue& queue, const Queue::Entry& entry) {
  if (!queue.issues_copies() || queue.typical() == 0 ||
      entry.worker().empty() || entry.copies() >= kMaxCopies)
    return kNever;
  return entry.since() + std::llround(std::max(queue.typical(), kLeastDelay) *
                                      (1 + entry.copies() / 2.0));
}

std::vector<TaskId> CopySlowest(const LeaseTerms& terms, Queue& queue) {
  const auto due = [&](const Queue::Entry& entry) {
    return CopyTime(queue, entry);
  };
  const auto first =
      std::ranges::min_element(*queue.mutable_entries(), {}, due);
  if (first == queue.mutable_entries()->end() || due(*first) > terms.now ||
      first->worker() == terms.worker)
    return {};
  first->set_copies(first->copies() + 1);
  return {{false, first->number()}};
}

}  // namespace

void RecordState(const Spec& spec, const State& state, Ledger& ledger) {
  ledger.set_revision(state.revision);
  ledger.clear_fitter();
  ledger.set_builtin(spec.message.has_builtin());
  *ledger.mutable_summary() = SummaryOf(spec, state);
  ledger.set_fitted_unrequested(state.fitted_unrequested);
  if (state.stale) OweRefit(ledger);
  if (state.imported_samples) ledger.set_samples(*state.imported_samples);
  Queue& round = *ledger.mutable_round();
  round.set_next(std::max(round.next(), state.first_task));
  round.set_end(state.first_task + std::ssize(state.plan.tasks));
}

void CountSample(Role role, int change, Ledger& ledger) {
  if (role != Role::kSelection) ledger.set_samples(ledger.samples() + change);
  if (role == Role::kUnrequested)
    ledger.set_unrequested(ledger.unrequested() + change);
}

int64_t AddExactTask(const Task& task, Ledger& ledger) {
  Queue& queue = *ledger.mutable_exact();
  queue.set_end(queue.end() + 1);
  Queue::Entry& entry = TakeNext(queue);
  *entry.mutable_task() = ToRecord(task);
  return entry.number();
}

const Queue::Entry* FindEntry(const Ledger& ledger, TaskId id) {
  const Queue& queue = id.exact ? ledger.exact() : ledger.round();
  const int place = PlaceOf(queue, id.number);
  return place < queue.entries_size() &&
                 queue.entries(place).number() == id.number
             ? &queue.entries(place)
             : nullptr;
}

void NoteSolved(TaskId id, Millis now, Ledger& ledger) {
  const Queue::Entry* entry = FindEntry(ledger, id);
  if (entry == nullptr || entry->since() == 0) return;
  Queue& queue = QueueOf(id, ledger);
  const auto time =
      static_cast<double>(std::max<Millis>(now - entry->since(), 1));
  queue.set_typical(queue.typical() == 0
                        ? time
                        : std::clamp(time, queue.typical() / kMedianStep,
                                     queue.typical() * kMedianStep));
}

void Close(TaskId id, Ledger& ledger) {
  Queue& queue = QueueOf(id, ledger);
  // Leases are not synced to disk, so a solved task's may have been lost.
  while (queue.next() <= id.number && id.number < queue.end()) TakeNext(queue);
  if (FindEntry(ledger, id) == nullptr) return;
  queue.mutable_entries()->DeleteSubrange(PlaceOf(queue, id.number), 1);
}

void Reopen(int64_t number, Ledger& ledger) {
  Queue& queue = *ledger.mutable_round();
  const int place = PlaceOf(queue, number);
  queue.add_entries()->set_number(number);
  auto& entries = *queue.mutable_entries();
  std::rotate(entries.pointer_begin() + place, entries.pointer_end() - 1,
              entries.pointer_end());
}

int ExpireLeases(Millis now, Ledger& ledger) {
  int expired = 0;
  for (Queue* queue : {ledger.mutable_exact(), ledger.mutable_round()}) {
    for (int place = queue->entries_size() - 1; place >= 0; --place) {
      Queue::Entry& entry = *queue->mutable_entries(place);
      if (entry.worker().empty() || entry.until() > now) continue;
      ++expired;
      entry.clear_worker();
      entry.set_lost_leases(entry.lost_leases() + 1);
      if (entry.lost_leases() < kMaxLostLeases) continue;
      queue->mutable_entries()->DeleteSubrange(place, 1);
      queue->set_last_failure("its workers kept dying or losing the lease");
    }
  }
  return expired;
}

std::vector<TaskId> Lease(const LeaseTerms& terms, Ledger& ledger) {
  const bool exact = CountOpen(ledger.exact()) > 0;
  if (!exact && ledger.paused()) return {};
  Queue& queue = QueueOf({exact}, ledger);
  queue.set_issues_copies(!exact && terms.copies &&
                          terms.workers >= kLeastWorkersForCopies);
  if (CountOpen(queue) == 0) return CopySlowest(terms, queue);
  // Batches shrink as the round runs out, so that workers finish together.
  const int shares = 2 * std::max(terms.workers, 1) - 1;
  const int64_t most =
      std::min<int64_t>(terms.most, (CountOpen(queue) + shares - 1) / shares);
  std::vector<TaskId> leased;
  for (int place = 0; std::ssize(leased) < most; ++place) {
    Queue::Entry& entry = place < queue.entries_size()
                              ? *queue.mutable_entries(place)
                              : TakeNext(queue);
    if (!entry.worker().empty()) continue;
    // A task that keeps killing its worker goes alone, and takes no others
    // down.
    const bool suspect = entry.lost_leases() > 1;
    if (suspect && !leased.empty()) break;
    entry.set_worker(terms.worker);
    entry.set_until(terms.until);
    entry.set_since(terms.now);
    entry.clear_copies();
    leased.push_back({exact, entry.number()});
    if (suspect) break;
  }
  ledger.set_last_lease(terms.now);
  return leased;
}

bool Renew(TaskId id, const std::string& worker, Millis until, Ledger& ledger) {
  Queue::Entry* entry = HeldBy(id, worker, ledger);
  if (entry != nullptr) entry->set_until(until);
  return entry != nullptr;
}

bool GiveBack(TaskId id, const v1::FailTasksRequest& request, Ledger& ledger) {
  Queue::Entry* entry = HeldBy(id, request.worker(), ledger);
  if (entry == nullptr) return false;
  entry->clear_worker();
  if (!request.reason().empty())
    QueueOf(id, ledger).set_last_failure(request.reason());
  if (!request.unattempted()) entry->set_failures(entry->failures() + 1);
  if (entry->failures() >= kMaxFailures) Close(id, ledger);
  return true;
}

int64_t CountUnsolved(const Ledger& ledger) {
  return ledger.round().entries_size() + ledger.round().end() -
         ledger.round().next();
}

void AddLeaseHolders(const Ledger& ledger, Millis now,
                     std::set<std::string>& workers) {
  for (const Queue* queue : {&ledger.exact(), &ledger.round()}) {
    for (const Queue::Entry& entry : queue->entries()) {
      if (!entry.worker().empty() && entry.until() > now)
        workers.insert(entry.worker());
    }
  }
}

Millis OfferTime(const Ledger& ledger) {
  if (CountOpen(ledger.exact()) > 0) return 0;
  if (!ledger.paused() && CountOpen(ledger.round()) > 0)
    return ledger.last_lease();
  Millis first = kNever;
  for (const Queue* queue : {&ledger.exact(), &ledger.round()}) {
    for (const Queue::Entry& entry : queue->entries()) {
      if (!entry.worker().empty()) first = std::min(first, entry.until());
      if (!ledger.paused()) first = std::min(first, CopyTime(*queue, entry));
    }
  }
  return first;
}

bool IsRoundOver(const Ledger& ledger) {
  return ledger.summary().phase() != v1::PHASE_FINISHED &&
         CountUnsolved(ledger) == 0;
}

bool NeedsRefit(const Ledger& ledger) {
  return ledger.fitted_unrequested() != ledger.unrequested();
}

}  // namespace bezmap
