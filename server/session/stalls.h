#ifndef BEZMAP_SERVER_SESSION_STALLS_H_
#define BEZMAP_SERVER_SESSION_STALLS_H_

#include <map>
#include <string>

#include "core/base/mutex.h"
#include "server/store/store.h"

namespace bezmap {

// Says why a session that has work to do makes no progress. Thread-safe.
class Stalls {
 public:
  // Takes a look at a session every so often. A new reason is logged.
  void Observe(const SessionEntry& entry, int workers, Millis now);
  // Drops the sessions that have not been observed since then.
  void Forget(Millis before);

  // Empty if there is none.
  std::string Of(const std::string& uid) const;

 private:
  struct Watch {
    // These change with any progress.
    int64_t revision = -1;
    int64_t unsolved = 0;
    Millis changed = 0;
    Millis observed = 0;
    std::string reason;
  };

  mutable Mutex mutex_;
  std::map<std::string, Watch> by_uid_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SESSION_STALLS_H_
