#ifndef BEZMAP_SERVER_TRANSPORT_DEADLINES_H_
#define BEZMAP_SERVER_TRANSPORT_DEADLINES_H_

#include <chrono>
#include <functional>
#include <list>
#include <optional>

#include "core/base/mutex.h"

namespace bezmap {

// The peers that the server is waiting for, each for a limited time.
// Thread-safe.
class Deadlines {
  struct Entry;

 public:
  using Seconds = std::chrono::duration<double>;

  // One connection or call. `cut` ends it, from any thread, and is never called
  // once the watch is gone.
  class Watch {
   public:
    Watch(Deadlines& deadlines, std::function<void()> cut);
    ~Watch();
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;

    // The peer has this long from now.
    void Allow(Seconds time);
    // It has earned this much more.
    void Extend(Seconds time);
    // It is the server's turn.
    void Suspend();

   private:
    Deadlines& deadlines_;
    std::list<Entry>::iterator entry_;
  };

  // Cuts those whose time is up and then, until at most `most` are left, those
  // that have been waited for longest.
  void Enforce(size_t most);

 private:
  struct Entry {
    std::function<void()> cut;  // Empty once it has been called.
    std::chrono::steady_clock::time_point since;
    std::optional<Seconds> allowed;
  };

  Mutex mutex_;
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);  // By `since`.
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_TRANSPORT_DEADLINES_H_
