#include "server/dispatcher.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "proto/fields.h"
#include "proto/samples.h"

namespace bezmap {
namespace {

constexpr absl::string_view kTaskPrefix = "task:";
constexpr absl::string_view kExactPrefix = "exact:";
// A waiting worker shows itself several times in this span.
constexpr std::chrono::seconds kPresence{1};

}  // namespace

Dispatcher::Dispatcher(const std::string& uid, LeaseOptions options,
                       std::function<void()> on_tasks)
    : options_(std::move(options)),
      on_tasks_(std::move(on_tasks)),
      round_{absl::StrCat(kTaskPrefix, uid, ":")},
      urgent_{absl::StrCat(kExactPrefix, uid, ":")} {}

std::optional<int64_t> Dispatcher::Queue::NumberOf(
    const std::string& id) const {
  int64_t number = 0;
  // Only one spelling, or a task could be stored twice.
  if (absl::SimpleAtoi(absl::StripPrefix(id, prefix), &number) &&
      absl::StrCat(prefix, number) == id) {
    return number;
  }
  return std::nullopt;
}

std::string Dispatcher::IdOf(int64_t number) const {
  return absl::StrCat(round_.prefix, number);
}

std::optional<int64_t> Dispatcher::NumberOf(const std::string& id) const {
  return round_.NumberOf(id);
}

bool Dispatcher::IsTaskId(const std::string& id) {
  return absl::StartsWith(id, kTaskPrefix);
}

bool Dispatcher::IsExactId(const std::string& id) {
  return absl::StartsWith(id, kExactPrefix);
}

void Dispatcher::Open(int64_t number, const Task& task) {
  const std::scoped_lock lock(mutex_);
  round_.board.Add(number);
  round_.tasks[number] = task;
}

void Dispatcher::MarkSolved(int64_t number) {
  const std::scoped_lock lock(mutex_);
  round_.board.Remove(number);
  round_.tasks.erase(number);
}

int Dispatcher::CountUnsolved() const {
  const std::scoped_lock lock(mutex_);
  return round_.board.size();
}

std::vector<Dispatcher::Leased> Dispatcher::Lease(const std::string& worker,
                                                  int most) {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = options_.now();
  std::erase_if(last_seen_, [&](const auto& seen) {
    return seen.second + kPresence < now;
  });
  last_seen_[worker] = now;
  std::vector<Leased> leased;
  for (Queue* queue : {&urgent_, &round_}) {
    if (queue->board.Expire(now) > 0) {
      queue->last_failure = "its workers kept dying or losing the lease";
    }
    const int open = queue->board.CountOpen();
    if (open == 0) continue;
    // Batches shrink as the round runs out, so that workers finish together.
    const int shares = 2 * CountWorkersLocked() - 1;
    for (const int64_t number : queue->board.Lease(
             worker, std::min(most, (open + shares - 1) / shares),
             now + options_.duration)) {
      leased.push_back(
          {absl::StrCat(queue->prefix, number), queue->tasks[number]});
    }
    break;
  }
  return leased;
}

v1::RenewLeasesResponse Dispatcher::Renew(
    const v1::RenewLeasesRequest& request) {
  const std::scoped_lock lock(mutex_);
  v1::RenewLeasesResponse response;
  for (const std::string& id : request.task_ids()) {
    Queue& queue = QueueOf(id);
    if (!queue.board.Renew(queue.NumberOf(id).value_or(-1), request.worker(),
                           options_.now() + options_.duration)) {
      response.add_lost_task_ids(id);
    }
  }
  return response;
}

void Dispatcher::Fail(const v1::FailTasksRequest& request) {
  {
    const std::scoped_lock lock(mutex_);
    for (const std::string& id : request.task_ids()) {
      Queue& queue = QueueOf(id);
      if (queue.board.GiveBack(queue.NumberOf(id).value_or(-1),
                               request.worker(), !request.unattempted()) &&
          !request.reason().empty()) {
        queue.last_failure = request.reason();
      }
    }
  }
  delivered_.notify_all();
  on_tasks_();
}

absl::StatusOr<Samples> Dispatcher::SolveNow(const std::vector<Task>& tasks,
                                             const Caller& caller) {
  std::unique_lock lock(mutex_);
  const int64_t first = next_urgent_;
  for (const Task& task : tasks) {
    urgent_.board.Add(next_urgent_);
    urgent_.tasks[next_urgent_++] = task;
  }
  on_tasks_();
  Samples samples;
  absl::Status status;
  while (status.ok() && samples.size() < tasks.size()) {
    const int64_t number = first + std::ssize(samples);
    if (deliveries_.contains(number)) {
      samples.push_back(deliveries_[number]);
    } else if (!urgent_.board.Contains(number)) {
      status = absl::AbortedError(
          absl::StrCat("the solve failed: ", urgent_.last_failure));
    } else if (CountWorkersLocked() == 0) {
      status = NotReady("an exact answer needs a worker, and none is there");
    } else if (caller.has_left()) {
      status = absl::CancelledError("the call ended before the solve");
    } else {
      delivered_.wait_for(lock, std::chrono::milliseconds(100));
    }
  }
  for (int64_t number = first; number < first + std::ssize(tasks); ++number) {
    urgent_.board.Remove(number);
    urgent_.tasks.erase(number);
    deliveries_.erase(number);
  }
  if (!status.ok()) return status;
  return samples;
}

void Dispatcher::Deliver(const v1::Sample& sample) {
  const std::scoped_lock lock(mutex_);
  const auto found =
      urgent_.tasks.find(urgent_.NumberOf(sample.id()).value_or(-1));
  // Numbers start again with the server, so the weight must match too.
  if (found == urgent_.tasks.end() ||
      found->second.weight != ViewOf(sample.weight())) {
    return;
  }
  deliveries_[found->first] =
      std::make_shared<Sample>(FromProto(sample, found->second));
  urgent_.board.Remove(found->first);
  delivered_.notify_all();
}

int Dispatcher::CountWorkersLocked() const {
  const Clock::time_point now = options_.now();
  std::set<std::string> workers;
  for (const auto& [worker, seen] : last_seen_) {
    if (seen + kPresence >= now) workers.insert(worker);
  }
  for (const Queue* queue : {&urgent_, &round_}) {
    for (std::string& holder : queue->board.Holders(now)) {
      workers.insert(std::move(holder));
    }
  }
  return static_cast<int>(workers.size());
}

int Dispatcher::CountWorkers() const {
  const std::scoped_lock lock(mutex_);
  return CountWorkersLocked();
}

std::string Dispatcher::last_failure() const {
  const std::scoped_lock lock(mutex_);
  return round_.last_failure;
}

}  // namespace bezmap
