#include "server/calls/samples.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "core/map/coder.h"
#include "core/plan/planner.h"
#include "proto/fields.h"
#include "proto/records.h"
#include "proto/samples.h"

namespace bezmap {
namespace {

// A page stays under gRPC's default limit, unless one sample alone exceeds it.
constexpr size_t kPageBytes = size_t{3} << 20U;

// A client in another language may have passed a weight through floats.
constexpr double kWeightTolerance = 1e-6;

// A checked sample, whose task is yet to be found.
struct Arrival {
  std::string id;
  std::optional<TaskId> task_id;
  std::shared_ptr<Sample> sample;

  bool is_exact() const { return task_id && task_id->exact; }
};

absl::Status CheckWeight(const Arrival& arrival, const Vector& issued) {
  const Vector& given = arrival.sample->task.weight;
  if (given.size() == issued.size() &&
      (issued - given).lpNorm<Eigen::Infinity>() <= kWeightTolerance)
    return absl::OkStatus();
  return Invalid("weight is not the weight of the task ", arrival.id);
}

absl::StatusOr<Task> TaskFor(const State& state, const Arrival& arrival) {
  Task task{arrival.sample->task.weight};
  task.round = state.plan.round;
  if (!arrival.task_id) return task;
  if (const Task* issued = state.FindTask(arrival.task_id->number)) {
    BEZMAP_RETURN_IF_ERROR(CheckWeight(arrival, issued->weight));
    Task answered = *issued;
    answered.weight = std::move(task.weight);
    return answered;
  }
  // A task that an earlier round gave up on still makes a useful sample.
  if (arrival.task_id->number >= 0 &&
      arrival.task_id->number < state.first_task)
    return task;
  return NotReady("this session issued no task ", arrival.id);
}

// A sample whose task is not at hand may be as rough as the map's tolerance.
absl::Status CheckSolved(const Session& session, const Arrival& arrival) {
  const Spec& spec = session.spec();
  if (!spec.problem->data) return absl::OkStatus();
  const std::shared_ptr<const State> state = session.state();
  const Task* task = arrival.task_id && !arrival.is_exact()
                         ? state->FindTask(arrival.task_id->number)
                         : nullptr;
  return CheckOptimality(
      *spec.problem, *arrival.sample,
      task != nullptr ? task->accuracy : spec.settings.tolerance);
}

absl::Status Keep(const std::vector<Arrival>& arrivals, const State& state,
                  Millis now, Transaction& transaction,
                  v1::SubmitSamplesResponse& response) {
  if (state.imported_samples)
    return NotReady("the session was made of a map file, and takes no samples");
  response.Clear();
  for (size_t i = 0; i < arrivals.size(); ++i) {
    if (arrivals[i].is_exact()) continue;
    BEZMAP_ASSIGN_OR_RETURN(
        arrivals[i].sample->task,
        At(TaskFor(state, arrivals[i]), "samples[", i, "]"));
  }
  for (const Arrival& arrival : arrivals) {
    if (arrival.is_exact()) continue;
    BEZMAP_ASSIGN_OR_RETURN(
        const bool added, transaction.AddSample({arrival.id, arrival.sample}));
    added ? response.set_stored(response.stored() + 1)
          : response.set_duplicates(response.duplicates() + 1);
    if (added) CountSample(arrival.sample->task.role, 1, transaction.ledger());
    if (!arrival.task_id) continue;
    NoteSolved(*arrival.task_id, now, transaction.ledger());
    Close(*arrival.task_id, transaction.ledger());
  }
  return absl::OkStatus();
}

// Passes on the answers to exact queries that are still awaited.
absl::Status Deliver(const std::vector<Arrival>& arrivals, Millis now,
                     Transaction& transaction) {
  const auto awaited = [&](const Arrival& arrival) {
    return arrival.is_exact() ? FindEntry(transaction.ledger(),
                                          arrival.task_id.value_or(TaskId()))
                              : nullptr;
  };
  for (const Arrival& arrival : arrivals) {
    if (const auto* entry = awaited(arrival))
      BEZMAP_RETURN_IF_ERROR(
          CheckWeight(arrival, ViewOf(entry->task().weight())));
  }
  for (const Arrival& arrival : arrivals) {
    const TaskId id = arrival.task_id.value_or(TaskId());
    const auto* entry = awaited(arrival);
    if (entry == nullptr) continue;
    arrival.sample->task = FromRecord(entry->task());
    BEZMAP_RETURN_IF_ERROR(transaction.Deliver(id.number, arrival.sample, now));
    Close(id, transaction.ledger());
  }
  return absl::OkStatus();
}

// Until the map has taken in all the unrequested samples that there are now.
absl::Status AwaitRefit(Session& session, const Caller& caller) {
  for (int64_t wanted = kNever;;) {
    const uint64_t seen = session.changed().count();
    BEZMAP_ASSIGN_OR_RETURN(const SessionEntry entry, session.ReadEntry());
    wanted = std::min(wanted, entry.ledger.unrequested());
    BEZMAP_RETURN_IF_ERROR(session.StateAt(entry.ledger.revision()).status());
    if (entry.ledger.fitted_unrequested() >= wanted) return absl::OkStatus();
    if (const absl::Status trouble = session.trouble();
        absl::IsDataLoss(trouble))
      return At(trouble, "the samples are stored, but cannot be fitted");
    BEZMAP_RETURN_IF_ERROR(caller.CheckWaiting());
    session.changed().Await(seen);
  }
}

// A damaged sample cannot say what it answered, so the others are counted anew.
// Returns the tasks that they leave unsolved.
absl::StatusOr<std::vector<Task>> Recount(const Spec& spec, const State& state,
                                          Transaction& transaction) {
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<Task> solved,
                          transaction.SolvedTasks());
  transaction.ledger().clear_samples();
  transaction.ledger().clear_unrequested();
  for (const Task& task : solved)
    CountSample(task.role, 1, transaction.ledger());
  return Planner(spec.problem, SettingsOf(spec, state))
      .MissingTasks(state.plan, solved);
}

}  // namespace

absl::StatusOr<v1::SubmitSamplesResponse> Submit(
    Session& session, const v1::SubmitSamplesRequest& request,
    const Caller& caller) {
  const Spec& spec = session.spec();
  if (request.data_version() != spec.message.data_version()) {
    return NotReady("the samples are for the data '", request.data_version(),
                    "' but the session is for '", spec.message.data_version(),
                    "'");
  }
  std::vector<Arrival> arrivals;
  arrivals.reserve(request.samples_size());
  for (const v1::Sample& sample : request.samples()) {
    BEZMAP_ASSIGN_OR_RETURN(Sample parsed,
                            At(ParseSample(*spec.problem, sample), "samples[",
                               arrivals.size(), "]"));
    arrivals.push_back({IdOf(sample), TaskId::Parse(session.uid(), sample.id()),
                        std::make_shared<Sample>(std::move(parsed))});
    BEZMAP_RETURN_IF_ERROR(At(CheckSolved(session, arrivals.back()), "samples[",
                              arrivals.size() - 1, "]"));
  }
  v1::SubmitSamplesResponse response;
  if (!std::ranges::all_of(arrivals, &Arrival::is_exact)) {
    BEZMAP_RETURN_IF_ERROR(session.UpdateState(
        [&](Transaction& transaction,
            const State& state) -> absl::StatusOr<std::shared_ptr<State>> {
          BEZMAP_RETURN_IF_ERROR(Keep(arrivals, state,
                                      session.context().clock.Now(),
                                      transaction, response));
          return nullptr;
        }));
  }
  if (std::ranges::any_of(arrivals, &Arrival::is_exact)) {
    BEZMAP_RETURN_IF_ERROR(session.Update(
        Store::Durability::kUnsynced, [&](Transaction& transaction) {
          return Deliver(arrivals, session.context().clock.Now(), transaction);
        }));
    session.changed().Raise();
  }
  if (request.await_refit())
    BEZMAP_RETURN_IF_ERROR(AwaitRefit(session, caller));
  return response;
}

absl::StatusOr<v1::ListSamplesResponse> ListSamplesOf(Session& session,
                                                      const std::string& after,
                                                      int most) {
  v1::ListSamplesResponse page;
  size_t bytes = 0;
  const absl::Status read = session.context().store->ReadSamples(
      session.uid(), after, [&](const StoredSample& stored) {
        v1::Sample sample = ToProto(*stored.sample, stored.id);
        bytes += sample.ByteSizeLong();
        if (page.samples_size() == most ||
            (bytes > kPageBytes && page.samples_size() > 0)) {
          page.set_next_page_token(page.samples().rbegin()->id());
          return false;
        }
        *page.add_samples() = std::move(sample);
        return true;
      });
  if (absl::IsDataLoss(read)) session.SetTrouble(read);
  BEZMAP_RETURN_IF_ERROR(read);
  return page;
}

absl::Status DeleteSampleOf(Session& session, const std::string& id) {
  return session.UpdateState([&](Transaction& transaction, const State& state)
                                 -> absl::StatusOr<std::shared_ptr<State>> {
    BEZMAP_ASSIGN_OR_RETURN(const auto deleted, transaction.DeleteSample(id));
    if (!deleted)
      return NotFound("session '", session.name(), "' has no sample '", id,
                      "'");
    const std::optional<TaskId> task_id = TaskId::Parse(session.uid(), id);
    bool requested = task_id.has_value();
    std::vector<Task> unsolved;
    if (deleted->sample) {
      const Task& task = deleted->sample->task;
      CountSample(task.role, -1, transaction.ledger());
      requested = task.role != Role::kUnrequested;
      unsolved = {task};
    } else {
      BEZMAP_ASSIGN_OR_RETURN(unsolved,
                              Recount(session.spec(), state, transaction));
    }
    // Even an unchanged state is stored anew, which voids a fit in progress.
    auto next = std::make_shared<State>(state);
    if (task_id && state.FindTask(task_id->number) != nullptr) {
      Reopen(task_id->number, transaction.ledger());
      return next;
    }
    next->stale = true;
    next->selected.Clear();
    if (requested) {
      std::ranges::move(unsolved, std::back_inserter(next->plan.tasks));
      next->plan.Reopen();
    }
    return next;
  });
}

}  // namespace bezmap
