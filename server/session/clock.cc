#include "server/session/clock.h"

#include <chrono>

namespace bezmap {
namespace {

Millis MillisOf(auto time) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(
             time.time_since_epoch())
      .count();
}

}  // namespace

Millis SystemMillis() { return MillisOf(std::chrono::system_clock::now()); }

Millis SteadyMillis() {
  static const Millis kOrigin =
      SystemMillis() - MillisOf(std::chrono::steady_clock::now());
  return kOrigin + MillisOf(std::chrono::steady_clock::now());
}

void LeaseClock::CatchUp(Millis time) {
  const Millis wanted = time - steady_();
  for (Millis lead = lead_;
       lead < wanted && !lead_.compare_exchange_weak(lead, wanted);) {
  }
}

}  // namespace bezmap
