#ifndef BEZMAP_SERVER_SESSION_TROUBLES_H_
#define BEZMAP_SERVER_SESSION_TROUBLES_H_

#include <chrono>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "core/base/mutex.h"

namespace bezmap {

// What this server has found to keep a session from going on: a damaged record,
// or a fit that cannot be stored. The store may be the cause, so this is kept
// in memory. Thread-safe.
class Troubles {
 public:
  // Logs a trouble that is new. Success clears the session's.
  void Note(const std::string& name, const std::string& uid,
            const absl::Status& status);

  absl::Status Of(const std::string& name, const std::string& uid) const;
  // Whether it is too soon after a trouble to try again.
  bool IsRecent(const std::string& name) const;
  int size() const;

 private:
  struct Trouble {
    std::string uid;
    absl::Status status;
    std::chrono::steady_clock::time_point time;
  };

  mutable Mutex mutex_;
  std::map<std::string, Trouble> by_name_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SESSION_TROUBLES_H_
