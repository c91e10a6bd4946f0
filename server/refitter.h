#ifndef BEZMAP_SERVER_REFITTER_H_
#define BEZMAP_SERVER_REFITTER_H_

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "server/session.h"

namespace bezmap {

// Runs Session::Work on its own threads, away from the calls that make it due.
// Sessions take turns. Thread-safe.
class Refitter {
 public:
  explicit Refitter(int threads);

  // Does nothing unless the session is due.
  void Schedule(const std::shared_ptr<Session>& session);

 private:
  void Run(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<std::shared_ptr<Session>> queue_;  // Guarded by mutex_.
  std::set<const Session*> claimed_;   // Queued or at work. Guarded by mutex_.
  std::vector<std::jthread> threads_;  // Last, so that they stop first.
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_REFITTER_H_
