#ifndef BEZMAP_SERVER_SESSION_SESSION_CACHE_H_
#define BEZMAP_SERVER_SESSION_SESSION_CACHE_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/base/mutex.h"
#include "server/session/session.h"

namespace bezmap {

// The sessions that are in use, loaded from the store on demand. Thread-safe.
class SessionCache {
 public:
  explicit SessionCache(ServiceContext& context) : context_(context) {}

  // A session by its name or by an alias's, with its latest state. While a
  // shared store is away, the session that the name last meant.
  absl::StatusOr<std::shared_ptr<Session>> Find(const std::string& name);
  // Damage that it meets becomes the session's trouble.
  absl::StatusOr<std::shared_ptr<Session>> Load(const SessionEntry& entry);

  // The loaded sessions that have not finished. It does not count as a use.
  std::vector<std::shared_ptr<Session>> Unfinished();

  void Forget(const std::string& name);
  // Drops the sessions that nothing has used for options.idle.
  void EvictIdle();

 private:
  struct Slot {
    std::shared_ptr<Session> session;
    Millis used = 0;
  };

  std::shared_ptr<Session> Peek(const std::string& name);
  absl::StatusOr<std::shared_ptr<Session>> FindOrRead(
      const SessionEntry& entry);

  ServiceContext& context_;
  // Held to load a session, or to forget one.
  Mutex load_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  Mutex mutex_;
  std::map<std::string, Slot> slots_ ABSL_GUARDED_BY(mutex_);  // By name.
  std::map<std::string, std::string> aliases_
      ABSL_GUARDED_BY(mutex_);  // As last seen.
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SESSION_SESSION_CACHE_H_
