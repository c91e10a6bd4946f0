#ifndef BEZMAP_SERVER_SESSION_SESSION_CACHE_H_
#define BEZMAP_SERVER_SESSION_SESSION_CACHE_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>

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
  // Held to load a session, or to forget one. Taken before mutex_.
  std::mutex load_mutex_;
  std::mutex mutex_;
  std::map<std::string, Slot> slots_;  // By name. Guarded by mutex_.
  std::map<std::string, std::string>
      aliases_;  // As last seen. Guarded by mutex_.
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SESSION_SESSION_CACHE_H_
