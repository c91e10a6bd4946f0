#ifndef BEZMAP_SERVER_STORE_LEDGER_H_
#define BEZMAP_SERVER_STORE_LEDGER_H_

#include <cstdint>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "bezmap/v1/records.pb.h"
#include "bezmap/v1/service.pb.h"
#include "server/store/state.h"
#include "server/store/task_id.h"

namespace bezmap {

// A ledger is the small part of a session that most calls change: its counts,
// and who holds which task. These are the rules for it, as pure functions. Its
// size follows the tasks that are out, not the round or the samples.
using Ledger = v1::LedgerRecord;

// Milliseconds since 1970.
using Millis = int64_t;
inline constexpr Millis kNever = std::numeric_limits<Millis>::max();

// A task is given up after this many reported failures, or lost leases. A
// lost lease is more often the machine's fault than the task's.
inline constexpr int kMaxFailures = 3;
inline constexpr int kMaxLostLeases = 10;

// Records a new state, and offers the tasks that it adds.
void RecordState(const Spec& spec, const State& state, Ledger& ledger);

// Makes the session due for a fit, whatever its samples.
inline void OweRefit(Ledger& ledger) { ledger.set_fitted_unrequested(-1); }

// `change` is 1 for a sample that was stored, and -1 for one that was deleted.
void CountSample(Role role, int change, Ledger& ledger);

// Returns the task's number.
int64_t AddExactTask(const Task& task, Ledger& ledger);
// A task that is neither solved nor given up, and that has been offered or is
// an exact query's. Null otherwise.
const v1::TaskQueue::Entry* FindEntry(const Ledger& ledger, TaskId id);
// Learns how long tasks take, from one that is about to be closed.
void NoteSolved(TaskId id, Millis now, Ledger& ledger);
// Stops offering a task.
void Close(TaskId id, Ledger& ledger);
// Offers a round's task again.
void Reopen(int64_t number, Ledger& ledger);

struct LeaseTerms {
  std::string worker;
  int most = 1;
  int workers = 1;  // Who share the tasks.
  Millis now = 0;
  Millis until = 0;
  // Whether idle workers may get copies of slow tasks.
  bool copies = false;
};

// Opens the tasks whose leases have run out, and returns how many.
int ExpireLeases(Millis now, Ledger& ledger);
// Exact queries' tasks if there are any, and otherwise the round's. With
// none of those left, it may be a copy of one that is slow.
std::vector<TaskId> Lease(const LeaseTerms& terms, Ledger& ledger);
// These do nothing, and return false, unless `worker` holds the task.
bool Renew(TaskId id, const std::string& worker, Millis until, Ledger& ledger);
bool GiveBack(TaskId id, const v1::FailTasksRequest& request, Ledger& ledger);

int64_t CountUnsolved(const Ledger& ledger);
void AddLeaseHolders(const Ledger& ledger, Millis now,
                     std::set<std::string>& workers);

// From when there may be a task to lease. While some are open it is the time of
// the last lease, so the session that has waited longest sorts first.
Millis OfferTime(const Ledger& ledger);
// The same for workers that name no session, who solve only built-in problems.
inline Millis SharedOfferTime(const Ledger& ledger) {
  return ledger.builtin() ? OfferTime(ledger) : kNever;
}

// Whether the session has finished with a map that is within its tolerance.
inline bool HasConverged(const Ledger& ledger) {
  return ledger.summary().converged() &&
         ledger.summary().phase() == v1::PHASE_FINISHED;
}

bool IsRoundOver(const Ledger& ledger);
bool NeedsRefit(const Ledger& ledger);
inline bool IsDue(const Ledger& ledger) {
  return IsRoundOver(ledger) || NeedsRefit(ledger);
}

}  // namespace bezmap

#endif  // BEZMAP_SERVER_STORE_LEDGER_H_
