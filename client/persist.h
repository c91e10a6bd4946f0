#ifndef BEZMAP_CLIENT_PERSIST_H_
#define BEZMAP_CLIENT_PERSIST_H_

#include <chrono>
#include <thread>
#include <type_traits>

#include "absl/status/status.h"
#include "spdlog/spdlog.h"

namespace bezmap {

// Enough for a server's machine to restart.
inline constexpr std::chrono::minutes kMaxAbsence{10};

// Repeats a call, which returns a StatusOr, while the server is unavailable.
// The call may set `heard` to start the count again.
template <typename Call>
std::invoke_result_t<Call, bool&> Persist(Call call) {
  constexpr std::chrono::milliseconds kPause{200};
  auto last_heard = std::chrono::steady_clock::now();
  for (bool heard = true;; heard = false) {
    auto result = call(heard);
    const auto now = std::chrono::steady_clock::now();
    if (heard) last_heard = now;
    if (!absl::IsUnavailable(result.status()) || now > last_heard + kMaxAbsence)
      return result;
    if (heard)
      spdlog::warn("waiting: {}", std::string(result.status().message()));
    std::this_thread::sleep_for(kPause);
  }
}

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_PERSIST_H_
