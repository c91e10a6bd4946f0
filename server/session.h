#ifndef BEZMAP_SERVER_SESSION_H_
#define BEZMAP_SERVER_SESSION_H_

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "core/map/planner.h"
#include "proto/api.h"
#include "proto/spec.h"
#include "server/dispatcher.h"
#include "server/store.h"

namespace bezmap {

// One session's samples, rounds and map. Nothing becomes visible before the
// store has it. Thread-safe; no call waits for a fit unless it says so.
class Session {
 public:
  // All that a fit produces. Immutable once published.
  struct State {
    Plan plan;
    int64_t first_task = 0;          // The number of plan.tasks[0].
    std::shared_ptr<const Map> map;  // Null before the first.
    int64_t map_version = 0;
    double error = kInfinity;
    v1::Selection selected;
    int64_t fitted_unrequested = 0;
    bool stale = false;  // The map was fitted to a sample since deleted.
    std::string notice;
  };

  // `store` must outlive the session. `on_tasks` is called whenever there may
  // be new tasks to lease, and must not call back.
  static absl::StatusOr<std::shared_ptr<Session>> Restore(
      StoredSession stored, Store& store, const LeaseOptions& leases,
      const std::function<void()>& on_tasks);

  // The record of a session that has yet to start.
  static v1::StateRecord FirstState(const Spec& spec);

  Session(const StoredSession& stored, Spec spec, Store& store,
          const LeaseOptions& leases, const std::function<void()>& on_tasks);

  const std::string& name() const { return name_; }
  const std::string& uid() const { return uid_; }
  const Spec& spec() const { return spec_; }
  Dispatcher& dispatcher() { return dispatcher_; }

  std::shared_ptr<const State> state() const;
  // The status in `state`, which came from state().
  v1::SessionStatus StatusOf(const State& state) const;

  absl::StatusOr<v1::SubmitSamplesResponse> Submit(
      const v1::SubmitSamplesRequest& request);
  v1::ListSamplesResponse ListSamples(const std::string& after, int most) const;
  // Waits for a fit in progress.
  absl::Status DeleteSample(const std::string& id);
  // Waits for a fit in progress.
  absl::Status Delete();

  // Whether Work has something to do.
  bool IsDue() const;
  // Closes the round, or refits to unrequested samples. If the store fails, the
  // last map stays, and the work is still due.
  absl::Status Work();

  // These return whether it happened in time. NotFound once deleted.
  absl::StatusOr<bool> AwaitFinish(Clock::duration timeout) const;
  // The map has taken in the first `count` unrequested samples, or all.
  absl::StatusOr<bool> AwaitFit(int64_t count, Clock::duration timeout) const;
  int64_t CountUnrequested() const;

 private:
  using SampleMap = std::map<std::string, std::shared_ptr<const Sample>>;

  // The open round's task that `id` names, or null. Needs mutex_.
  const Task* FindTask(const std::string& id) const;
  // These need mutex_ too.
  absl::StatusOr<Task> TaskFor(const v1::Sample& sample) const;
  void Count(const Sample& sample, int change);
  void Adopt(State state);
  bool RoundIsOver() const;
  bool NeedsRefit() const;

  absl::StatusOr<bool> Await(Clock::duration timeout,
                             const std::function<bool()>& done) const;
  State Fit(const State& before, bool close_round, const Samples& samples);

  const std::string name_;
  const std::string uid_;
  const Spec spec_;
  Store& store_;
  const std::function<void()> on_tasks_;
  Dispatcher dispatcher_;

  // Held while a new State is made. Taken before mutex_.
  std::mutex work_mutex_;
  std::unique_ptr<const Planner> planner_;  // Guarded by work_mutex_.

  mutable std::mutex mutex_;  // Guards all that follows.
  mutable std::condition_variable changed_;
  std::condition_variable written_;
  std::shared_ptr<const State> state_;
  SampleMap samples_;
  std::set<std::string> being_written_;
  int64_t map_samples_ = 0;
  int64_t unrequested_ = 0;
  absl::Status store_failure_;
  bool deleted_ = false;
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SESSION_H_
