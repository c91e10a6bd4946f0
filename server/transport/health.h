#ifndef BEZMAP_SERVER_TRANSPORT_HEALTH_H_
#define BEZMAP_SERVER_TRANSPORT_HEALTH_H_

#include <chrono>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "core/base/mutex.h"

namespace bezmap {

// Whether every port can serve, by what its own thread last said. It does not
// depend on the store, since loaded maps answer without one. Thread-safe.
class Health {
 public:
  // A change is logged.
  void Report(const std::string& port, const absl::Status& status);

  // Also fails if a port has stopped reporting.
  absl::Status Check() const;

 private:
  struct News {
    absl::Status status;
    std::chrono::steady_clock::time_point time;
  };

  mutable Mutex mutex_;
  std::map<std::string, News> ports_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_TRANSPORT_HEALTH_H_
