#include "server/session/stalls.h"

#include <algorithm>

#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

// Workers take a moment to start, and a solve or a fit may well take a minute.
constexpr Millis kShortWait = 5000;
constexpr Millis kLongWait = 60000;

std::string ReasonFor(const Ledger& ledger, int workers, Millis idle) {
  if (ledger.paused() || ledger.summary().phase() == v1::PHASE_FINISHED)
    return "";
  if (std::ranges::any_of(ledger.round().entries(), [](const auto& entry) {
        return entry.lost_leases() > 1;
      }))
    return "workers keep dying or falling silent on its tasks; check their "
           "memory and their logs";
  if (idle < kShortWait) return "";
  if (CountUnsolved(ledger) == 0)
    return idle < kLongWait ? "" : "a fit has taken over a minute";
  if (std::ranges::any_of(ledger.round().entries(), [](const auto& entry) {
        return entry.lost_leases() > 0;
      }))
    return "workers have died or fallen silent on its tasks";
  if (workers == 0) return "its tasks are waiting for a worker";
  return idle < kLongWait
             ? ""
             : "its workers have finished no task for over a minute";
}

}  // namespace

void Stalls::Observe(const SessionEntry& entry, int workers, Millis now) {
  const Ledger& ledger = entry.ledger;
  const MutexLock lock(mutex_);
  Watch& watch = by_uid_[entry.uid];
  if (watch.revision != ledger.revision() ||
      watch.unsolved != CountUnsolved(ledger))
    watch.changed = now;
  std::string reason = ReasonFor(ledger, workers, now - watch.changed);
  if (!reason.empty() && reason != watch.reason)
    spdlog::warn("session {}: {}", entry.name, reason);
  watch = {ledger.revision(), CountUnsolved(ledger), watch.changed, now,
           std::move(reason)};
}

void Stalls::Forget(Millis before) {
  const MutexLock lock(mutex_);
  std::erase_if(
      by_uid_, [&](const auto& item) { return item.second.observed < before; });
}

std::string Stalls::Of(const std::string& uid) const {
  const MutexLock lock(mutex_);
  const auto found = by_uid_.find(uid);
  return found != by_uid_.end() ? found->second.reason : "";
}

}  // namespace bezmap
