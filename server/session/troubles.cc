#include "server/session/troubles.h"

#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

// A store may recover, as when a full disk is cleared, but seldom at once.
constexpr std::chrono::seconds kRetryInterval{1};

}  // namespace

void Troubles::Note(const std::string& name, const std::string& uid,
                    const absl::Status& status) {
  const MutexLock lock(mutex_);
  if (status.ok()) {
    by_name_.erase(name);
    return;
  }
  Trouble& trouble = by_name_[name];
  if (trouble.status != status)
    spdlog::error("session {}: {}", name, std::string(status.message()));
  trouble = {uid, status, std::chrono::steady_clock::now()};
}

absl::Status Troubles::Of(const std::string& name,
                          const std::string& uid) const {
  const MutexLock lock(mutex_);
  const auto found = by_name_.find(name);
  return found != by_name_.end() && found->second.uid == uid
             ? found->second.status
             : absl::OkStatus();
}

bool Troubles::IsRecent(const std::string& name) const {
  const MutexLock lock(mutex_);
  const auto found = by_name_.find(name);
  return found != by_name_.end() &&
         std::chrono::steady_clock::now() < found->second.time + kRetryInterval;
}

int Troubles::size() const {
  const MutexLock lock(mutex_);
  return static_cast<int>(by_name_.size());
}

}  // namespace bezmap
