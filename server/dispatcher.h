#ifndef BEZMAP_SERVER_DISPATCHER_H_
#define BEZMAP_SERVER_DISPATCHER_H_

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/model/sample.h"
#include "proto/api.h"
#include "server/task_board.h"

namespace bezmap {

struct LeaseOptions {
  Clock::duration duration = std::chrono::seconds(15);
  std::function<Clock::time_point()> now = Clock::now;
};

// Hands one session's tasks to its workers: those of exact queries first, then
// the round's. Thread-safe.
class Dispatcher {
 public:
  struct Leased {
    std::string id;
    Task task;
  };

  // `on_tasks` is called whenever there may be new tasks to lease.
  Dispatcher(const std::string& uid, LeaseOptions options,
             std::function<void()> on_tasks);

  // The id of a round's task.
  std::string IdOf(int64_t number) const;
  // The number in an id from IdOf.
  std::optional<int64_t> NumberOf(const std::string& id) const;
  static bool IsTaskId(const std::string& id);
  static bool IsExactId(const std::string& id);

  // Offers a round's task until it is solved or given up.
  void Open(int64_t number, const Task& task);
  void MarkSolved(int64_t number);
  int CountUnsolved() const;

  std::vector<Leased> Lease(const std::string& worker, int most);
  v1::RenewLeasesResponse Renew(const v1::RenewLeasesRequest& request);
  void Fail(const v1::FailTasksRequest& request);

  // Has workers solve `tasks` ahead of all others, and waits for them.
  // FailedPrecondition as soon as there is no worker.
  absl::StatusOr<Samples> SolveNow(const std::vector<Task>& tasks,
                                   const Caller& caller);
  // Takes a checked answer to one of those, if it is still awaited.
  void Deliver(const v1::Sample& sample);

  int CountWorkers() const;
  // Why a task of a round last failed; empty if none has.
  std::string last_failure() const;

 private:
  struct Queue {
    std::string prefix;
    TaskBoard board;
    std::map<int64_t, Task> tasks;
    std::string last_failure;

    std::optional<int64_t> NumberOf(const std::string& id) const;
  };

  Queue& QueueOf(const std::string& id) {
    return IsExactId(id) ? urgent_ : round_;
  }
  int CountWorkersLocked() const;

  const LeaseOptions options_;
  const std::function<void()> on_tasks_;

  mutable std::mutex mutex_;  // Guards all that follows, but for the prefixes.
  std::condition_variable delivered_;
  Queue round_;
  Queue urgent_;
  int64_t next_urgent_ = 0;
  std::map<int64_t, std::shared_ptr<const Sample>> deliveries_;
  std::map<std::string, Clock::time_point> last_seen_;
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_DISPATCHER_H_
