#ifndef BEZMAP_SERVER_SESSION_BACKGROUND_H_
#define BEZMAP_SERVER_SESSION_BACKGROUND_H_

#include <condition_variable>
#include <deque>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "core/base/mutex.h"
#include "server/session/session_cache.h"

namespace bezmap {

// A service's own threads. They fit the sessions that are due, in turns, away
// from the calls that made them so. Several times a second they also look for
// fits that another server left undone, look for stalls, and evict idle
// sessions. Thread-safe.
class Background {
 public:
  Background(ServiceContext& context, SessionCache& sessions);

  ~Background();

  void Schedule(const std::string& name);

 private:
  void RunFits(const std::stop_token& stop);
  absl::Status Maintain();
  void LookForStalls();
  void RunMaintenance(const std::stop_token& stop);

  ServiceContext& context_;
  SessionCache& sessions_;
  // These two are for maintenance alone.
  bool caught_up_ = false;
  Millis next_look_ = 0;
  Mutex mutex_;
  std::deque<std::string> queue_ ABSL_GUARDED_BY(mutex_);
  // For each session that is queued or being fitted, the calls of Schedule
  // since its fit began.
  std::map<std::string, int64_t> calls_ ABSL_GUARDED_BY(mutex_);
  std::condition_variable_any queued_;
  std::vector<std::jthread> threads_;  // Last, so that they stop first.
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SESSION_BACKGROUND_H_
