#ifndef BEZMAP_SERVER_SESSION_SIGNAL_H_
#define BEZMAP_SERVER_SESSION_SIGNAL_H_

#include <chrono>
#include <condition_variable>
#include <cstdint>

#include "core/base/mutex.h"

namespace bezmap {

// Wakes calls that wait for a change in this process. Those of other replicas
// are found by looking again every so often. Thread-safe.
class Signal {
 public:
  static constexpr std::chrono::milliseconds kPoll{100};

  // Read it before looking for the change.
  uint64_t count() const {
    const MutexLock lock(mutex_);
    return count_;
  }

  void Raise() {
    const MutexLock lock(mutex_);
    ++count_;
    raised_.notify_all();
  }

  // Returns once the count has passed `seen`, or after kPoll.
  void Await(uint64_t seen) const {
    MutexLock lock(mutex_);
    raised_.wait_for(lock, kPoll, [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
      return count_ != seen;
    });
  }

 private:
  mutable Mutex mutex_;
  mutable std::condition_variable raised_;
  uint64_t count_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SESSION_SIGNAL_H_
