#ifndef BEZMAP_SERVER_SESSION_ROSTER_H_
#define BEZMAP_SERVER_SESSION_ROSTER_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/base/mutex.h"
#include "server/session/clock.h"
#include "server/store/store.h"

namespace bezmap {

// The workers that have lately asked for tasks, here or at another replica.
// Thread-safe.
class Roster {
 public:
  Roster();

  void Note(const v1::LeaseTasksRequest& request, const std::string& prefix,
            Millis now);

  // It stays present for as long as it holds a lease in that session.
  void NoteBusy(const v1::LeaseTasksRequest& request,
                const std::string& session);

  // Those that would take this session's tasks, and those that hold some.
  int CountFor(const SessionEntry& entry, Millis now) const;

  // Forgets who has left and, through a shared store, trades news.
  absl::Status Refresh(Store& store, LeaseClock& clock);

  const std::string& server() const { return server_; }
  // Whether that other server has lately given news.
  bool IsAlive(const std::string& server) const;

 private:
  struct Visitor {
    v1::RosterRecord::Worker worker;
    std::string busy_with;
  };

  void RenewBusy(Store& store, Millis now);

  const std::string server_;
  mutable Mutex mutex_;
  std::map<std::string, Visitor> own_ ABSL_GUARDED_BY(mutex_);
  std::vector<v1::RosterRecord> others_ ABSL_GUARDED_BY(mutex_);
  Millis swept_ ABSL_GUARDED_BY(mutex_) = 0;
};

// Sixteen random hexadecimal digits.
std::string NewUid();

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SESSION_ROSTER_H_
