#include "server/transport/health.h"

#include "core/base/status.h"
#include "spdlog/spdlog.h"

namespace bezmap {

void Health::Report(const std::string& port, const absl::Status& status) {
  const MutexLock lock(mutex_);
  News& news = ports_[port];
  if (news.status.ok() != status.ok()) {
    status.ok()
        ? spdlog::info("the {} port serves again", port)
        : spdlog::error("the {} port: {}", port, std::string(status.message()));
  }
  news = {status, std::chrono::steady_clock::now()};
}

absl::Status Health::Check() const {
  // Many times as long as a port takes between reports.
  constexpr std::chrono::seconds kSilence{5};
  const MutexLock lock(mutex_);
  for (const auto& [port, news] : ports_) {
    BEZMAP_RETURN_IF_ERROR(At(news.status, "the ", port, " port"));
    if (std::chrono::steady_clock::now() > news.time + kSilence)
      return absl::UnavailableError(
          absl::StrCat("the ", port, " port is stuck"));
  }
  return absl::OkStatus();
}

}  // namespace bezmap
