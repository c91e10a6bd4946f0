#include "server/task_board.h"

#include <algorithm>

namespace bezmap {

int TaskBoard::CountOpen() const {
  return static_cast<int>(std::ranges::count_if(
      entries_, [](const auto& item) { return item.second.worker.empty(); }));
}

int TaskBoard::Expire(Clock::time_point now) {
  for (auto& [task, entry] : entries_) {
    if (entry.worker.empty() || entry.until > now) continue;
    entry.worker.clear();
    ++entry.lost_leases;
  }
  return static_cast<int>(std::erase_if(entries_, [](const auto& item) {
    return item.second.lost_leases >= kMaxLostLeases;
  }));
}

std::vector<int64_t> TaskBoard::Lease(const std::string& worker, int most,
                                      Clock::time_point until) {
  std::vector<int64_t> leased;
  for (auto& [task, entry] : entries_) {
    if (std::ssize(leased) >= most) break;
    if (!entry.worker.empty()) continue;
    // A task that keeps killing its worker goes alone, and takes no others
    // down.
    const bool suspect = entry.lost_leases > 1;
    if (suspect && !leased.empty()) break;
    entry.worker = worker;
    entry.until = until;
    leased.push_back(task);
    if (suspect) break;
  }
  return leased;
}

TaskBoard::Entry* TaskBoard::HeldBy(int64_t task, const std::string& worker) {
  const auto found = entries_.find(task);
  const bool held = found != entries_.end() && !worker.empty() &&
                    found->second.worker == worker;
  return held ? &found->second : nullptr;
}

bool TaskBoard::Renew(int64_t task, const std::string& worker,
                      Clock::time_point until) {
  Entry* entry = HeldBy(task, worker);
  if (entry != nullptr) entry->until = until;
  return entry != nullptr;
}

bool TaskBoard::GiveBack(int64_t task, const std::string& worker, bool failed) {
  Entry* entry = HeldBy(task, worker);
  if (entry == nullptr) return false;
  entry->worker.clear();
  if (failed && ++entry->failures >= kMaxFailures) Remove(task);
  return true;
}

std::vector<std::string> TaskBoard::Holders(Clock::time_point now) const {
  std::vector<std::string> holders;
  for (const auto& [task, entry] : entries_) {
    if (!entry.worker.empty() && entry.until > now)
      holders.push_back(entry.worker);
  }
  return holders;
}

}  // namespace bezmap
