#include "server/session/background.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/base/parallel.h"
#include "server/session/rounds.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

// Each takes two of the store's connections, and calls need some too.
constexpr int kMaxFits = 8;
// The scheduler then gives a fit about a fifteenth of a busy core.
constexpr int kFitNiceness = 12;
// For this long after a query, fits leave a core to the next.
constexpr Millis kQueriesLikely = 1000;
// While unrequested samples pour in, refits rest this many times as long as
// they ran, unless the samples pause or another fit is waiting.
constexpr int kRestPerRefit = 9;
constexpr std::chrono::milliseconds kPause{10};
// Well within the time for which other replicas believe a roster.
constexpr std::chrono::milliseconds kMaintenanceInterval{250};

void Sleep(const std::stop_token& stop, std::chrono::milliseconds time) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time,
                                         [] { return false; });
}

}  // namespace

Background::Background(ServiceContext& context, SessionCache& sessions)
    : context_(context), sessions_(sessions) {
  context.on_due = [this](const std::string& name) { Schedule(name); };
  for (int i = 0; i < std::clamp(CoreCount(), 2, kMaxFits); ++i) {
    threads_.emplace_back(
        [this](const std::stop_token& stop) { RunFits(stop); });
  }
  threads_.emplace_back(
      [this](const std::stop_token& stop) { RunMaintenance(stop); });
}

Background::~Background() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void Background::Schedule(const std::string& name) {
  // RunMaintenance will come back to it.
  if (context_.troubles.IsRecent(name)) return;
  const MutexLock lock(mutex_);
  const auto [entry, added] = calls_.try_emplace(name, 0);
  ++entry->second;
  if (!added) return;
  queue_.push_back(name);
  queued_.notify_one();
}

void Background::RunFits(const std::stop_token& stop) {
  if (context_.options.background_fits)
    setpriority(PRIO_PROCESS, gettid(), kFitNiceness);
  MutexLock lock(mutex_);
  const auto has_work = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return !queue_.empty();
  };
  while (queued_.wait(lock, stop, has_work) && !stop.stop_requested()) {
    const std::string name = std::move(queue_.front());
    queue_.pop_front();
    int64_t& calls = calls_[name] = 0;
    lock.Unlock();
    const absl::StatusOr<std::shared_ptr<Session>> session =
        sessions_.Find(name);
    // The first is this thread's own core.
    std::array<std::optional<CoreClaim>, 2> claims;
    if (context_.options.now() < context_.last_query + kQueriesLikely) {
      for (auto& claim : claims) claim.emplace();
    }
    const auto start = std::chrono::steady_clock::now();
    const absl::StatusOr<bool> refitted =
        session.ok() ? FitIfDue(**session) : session.status();

    const auto end = std::chrono::steady_clock::now();
    for (auto& claim : claims) claim.reset();
    lock.Lock();
    const auto rested = end + kRestPerRefit * (end - start);
    for (int64_t seen = 0; refitted.value_or(false) && seen < calls &&
                           std::chrono::steady_clock::now() < rested;) {
      seen = calls;
      if (queued_.wait_for(lock, stop, kPause, has_work)) break;
    }
    if (calls == 0) {
      calls_.erase(name);
    } else {
      queue_.push_back(name);
    }
  }
}

void Background::RunMaintenance(const std::stop_token& stop) {
  for (bool was_ok = true; !stop.stop_requested();
       Sleep(stop, kMaintenanceInterval)) {
    sessions_.EvictIdle();
    absl::Status status =
        context_.roster.Refresh(*context_.store, context_.options.now());
    const absl::StatusOr<std::vector<SessionEntry>> due =
        context_.store->ListDue();
    status.Update(due.status());
    if (std::exchange(was_ok, status.ok()) != status.ok()) {
      status.ok() ? spdlog::info("the store is back")
                  : spdlog::error("{}", std::string(status.message()));
    }
    if (!due.ok()) continue;
    for (const SessionEntry& entry : *due) {
      entry.damage.ok()
          ? Schedule(entry.name)
          : context_.troubles.Note(entry.name, entry.uid, entry.damage);
    }
  }
}

}  // namespace bezmap
