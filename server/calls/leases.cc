#include "server/calls/leases.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/status.h"
#include "core/plan/planner.h"
#include "proto/fields.h"
#include "proto/records.h"

namespace bezmap {
namespace {

constexpr Store::Durability kUnsynced = Store::Durability::kUnsynced;
// Keeps a lease and its samples under gRPC's default message limit.
constexpr Index kLeaseValues = 200'000;
// These bound the ledger, which every lease rewrites.
constexpr int kMaxLeaseTasks = 1000;
constexpr int kMaxExactTasks = 10 * kMaxExactWeights;

void AddTask(const Session& session, const State& state, TaskId id,
             const Task& task, v1::LeaseTasksResponse& response) {
  v1::Task& message = *response.add_tasks();
  message.set_id(id.Text(session.uid()));
  message.set_skip_freedom(!task.needs_freedom);
  message.set_cross_validate(task.cross_validate);
  Assign(task.weight, message.mutable_weight());
  Answer named{task.weight};
  NameWeight(*session.spec().problem, named);
  if (!std::isnan(named.lambda)) message.set_lambda(named.lambda);
  if (!std::isnan(named.alpha)) message.set_alpha(named.alpha);
  message.set_accuracy(task.accuracy);
  Assign(WarmStart(state.plan, state.map.get(), task,
                   id.exact ? std::nullopt
                            : std::optional(id.number - state.first_task)),
         message.mutable_warm_start());
}

// Fails if the exact tasks from `first` to before `end` should not be waited
// for.
absl::Status AwaitSolves(Session& session, int64_t first, int64_t end,
                         const Caller& caller) {
  const ServiceContext& context = session.context();
  while (true) {
    const uint64_t seen = session.changed().count();
    BEZMAP_ASSIGN_OR_RETURN(const SessionEntry entry, session.ReadEntry());
    while (first < end && FindEntry(entry.ledger, {true, first}) == nullptr)
      ++first;
    if (first == end) return absl::OkStatus();
    if (context.roster.CountFor(entry, context.clock.Now()) == 0) {
      return NotReady("an exact answer needs a worker, and none is there");
    }
    BEZMAP_RETURN_IF_ERROR(caller.CheckWaiting());
    session.changed().Await(seen);
  }
}

}  // namespace

absl::Status LeaseFrom(Session& session, const SessionEntry& entry,
                       const v1::LeaseTasksRequest& request,
                       v1::LeaseTasksResponse& response) {
  ServiceContext& context = session.context();
  const Millis now = context.clock.Now();
  const Index most =
      std::clamp<Index>(kLeaseValues / session.spec().problem->outputs(), 1,
                        std::clamp(request.max_tasks(), 1, kMaxLeaseTasks));
  const LeaseTerms terms{request.worker(),
                         static_cast<int>(most),
                         context.roster.CountFor(entry, now),
                         now,
                         now + context.options.lease,
                         context.options.is_server};
  int expired = 0;
  int64_t revision = 0;
  std::vector<std::pair<TaskId, Task>> leased;
  BEZMAP_RETURN_IF_ERROR(
      session.Update(kUnsynced, [&](Transaction& transaction) {
        Ledger& ledger = transaction.ledger();
        revision = ledger.revision();
        expired = ExpireLeases(now, ledger);
        leased.clear();
        for (const TaskId id : Lease(terms, ledger))
          leased.emplace_back(id, FromRecord(FindEntry(ledger, id)->task()));
        return absl::OkStatus();
      }));
  context.metrics.CountExpiredLeases(expired);
  BEZMAP_ASSIGN_OR_RETURN(const auto state, session.StateAt(revision));
  for (const auto& [id, exact_task] : leased) {
    // A late sample may have closed the round meanwhile.
    const Task* task = id.exact ? &exact_task : state->FindTask(id.number);
    if (task != nullptr) AddTask(session, *state, id, *task, response);
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::RenewLeasesResponse> RenewLeasesOf(
    Session& session, const v1::RenewLeasesRequest& request) {
  const Millis now = session.context().clock.Now();
  const Millis until = now + session.context().options.lease;
  v1::RenewLeasesResponse response;
  BEZMAP_RETURN_IF_ERROR(
      session.Update(kUnsynced, [&](Transaction& transaction) {
        response.Clear();
        transaction.ledger().set_last_lease(now);
        for (const std::string& text : request.task_ids()) {
          const TaskId id =
              TaskId::Parse(session.uid(), text).value_or(TaskId());
          if (!Renew(id, request.worker(), until, transaction.ledger()))
            response.add_lost_task_ids(text);
        }
        return absl::OkStatus();
      }));
  return response;
}

absl::Status FailTasksOf(Session& session,
                         const v1::FailTasksRequest& request) {
  BEZMAP_RETURN_IF_ERROR(
      session.Update(kUnsynced, [&](Transaction& transaction) {
        for (const std::string& text : request.task_ids()) {
          GiveBack(TaskId::Parse(session.uid(), text).value_or(TaskId()),
                   request, transaction.ledger());
        }
        return absl::OkStatus();
      }));
  session.changed().Raise();
  return absl::OkStatus();
}

absl::StatusOr<Samples> SolveNow(Session& session,
                                 const std::vector<Task>& tasks,
                                 const Caller& caller) {
  int64_t first = 0;
  BEZMAP_RETURN_IF_ERROR(
      session.Update(kUnsynced, [&](Transaction& transaction) {
        if (transaction.ledger().exact().entries_size() >= kMaxExactTasks) {
          return absl::ResourceExhaustedError(
              "too many exact queries are waiting");
        }
        first = transaction.ledger().exact().end();
        for (const Task& task : tasks) AddExactTask(task, transaction.ledger());
        return absl::OkStatus();
      }));
  const int64_t end = first + std::ssize(tasks);
  const absl::Status waited = AwaitSolves(session, first, end, caller);
  Samples samples;
  std::string failure;
  BEZMAP_RETURN_IF_ERROR(
      session.Update(kUnsynced, [&](Transaction& transaction) -> absl::Status {
        for (int64_t number = first; number < end; ++number)
          Close({true, number}, transaction.ledger());
        failure = transaction.ledger().exact().last_failure();
        BEZMAP_ASSIGN_OR_RETURN(samples,
                                transaction.TakeDeliveries(first, end));
        return absl::OkStatus();
      }));
  BEZMAP_RETURN_IF_ERROR(waited);
  // A crash of the database can lose these tasks, and give their numbers to
  // others.
  const auto answers = [](const auto& sample, const Task& task) {
    return sample->task.weight == task.weight;
  };
  if (std::ranges::equal(samples, tasks, answers)) return samples;
  if (failure.empty())
    return absl::UnavailableError("the store lost the query");
  return absl::AbortedError("the solve failed: " + failure);
}

}  // namespace bezmap
