#include "server/transport/deadlines.h"

#include <algorithm>
#include <utility>

namespace bezmap {

Deadlines::Watch::Watch(Deadlines& deadlines, std::function<void()> cut)
    : deadlines_(deadlines) {
  const MutexLock lock(deadlines_.mutex_);
  entry_ =
      deadlines_.entries_.insert(deadlines_.entries_.end(), {std::move(cut)});
}

Deadlines::Watch::~Watch() {
  const MutexLock lock(deadlines_.mutex_);
  deadlines_.entries_.erase(entry_);
}

void Deadlines::Watch::Allow(Seconds time) {
  const MutexLock lock(deadlines_.mutex_);
  entry_->since = std::chrono::steady_clock::now();
  entry_->allowed = time;
  deadlines_.entries_.splice(deadlines_.entries_.end(), deadlines_.entries_,
                             entry_);
}

void Deadlines::Watch::Extend(Seconds time) {
  const MutexLock lock(deadlines_.mutex_);
  entry_->allowed = entry_->allowed.value_or(Seconds()) + time;
}

void Deadlines::Watch::Suspend() {
  const MutexLock lock(deadlines_.mutex_);
  entry_->allowed.reset();
}

void Deadlines::Enforce(size_t most) {
  const auto now = std::chrono::steady_clock::now();
  const MutexLock lock(mutex_);
  size_t left = std::ranges::count_if(
      entries_, [](const Entry& entry) { return entry.cut != nullptr; });
  for (Entry& entry : entries_) {
    if (!entry.cut || !entry.allowed ||
        (left <= most && now - entry.since < *entry.allowed))
      continue;
    std::exchange(entry.cut, nullptr)();
    --left;
  }
}

}  // namespace bezmap
