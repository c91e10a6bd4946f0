#ifndef BEZMAP_CORE_BASE_MUTEX_H_
#define BEZMAP_CORE_BASE_MUTEX_H_

#include <mutex>

#include "absl/base/thread_annotations.h"

// The standard mutex, with the annotations that Clang's -Wthread-safety checks.
// absl::Mutex has them too, but ThreadSanitizer finds false races in Debian's.

namespace bezmap {

class ABSL_LOCKABLE Mutex : public std::mutex {};

// Condition variables take it as the std::unique_lock that it is.
class ABSL_SCOPED_LOCKABLE MutexLock : public std::unique_lock<std::mutex> {
 public:
  explicit MutexLock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex)
      : unique_lock(mutex) {}
  ~MutexLock() ABSL_UNLOCK_FUNCTION() {}

  void Lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { lock(); }
  void Unlock() ABSL_UNLOCK_FUNCTION() { unlock(); }
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_MUTEX_H_
