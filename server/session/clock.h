#ifndef BEZMAP_SERVER_SESSION_CLOCK_H_
#define BEZMAP_SERVER_SESSION_CLOCK_H_

#include <atomic>
#include <functional>
#include <utility>

#include "server/store/ledger.h"

namespace bezmap {

// The time of day, which may jump.
Millis SystemMillis();
// What that was when the process began, plus the time that has passed.
Millis SteadyMillis();

// The time by which leases run out. It never goes back, and it catches up with
// any later time that the store or a replica shows (Lamport 1978, "Time,
// clocks, and the ordering of events in a distributed system"). So a lease may
// end early, but never late. Thread-safe.
class LeaseClock {
 public:
  explicit LeaseClock(std::function<Millis()> steady)
      : steady_(std::move(steady)) {}

  Millis Now() const { return steady_() + lead_; }
  void CatchUp(Millis time);

 private:
  const std::function<Millis()> steady_;
  std::atomic<Millis> lead_ = 0;
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SESSION_CLOCK_H_
