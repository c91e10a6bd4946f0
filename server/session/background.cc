#include "server/session/background.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/catching.h"
#include "core/base/parallel.h"
#include "core/base/status.h"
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

constexpr Millis kStallInterval = 1000;

// Fitting a map of this many numbers takes far longer than trimming the heap.
bool IsLarge(const Map& map) {
  constexpr Index kLeastNumbers = 100'000;
  const Matrix& points = map.net.control_points;
  return points.rows() * (points.cols() + map.packed.cols()) >= kLeastNumbers;
}

// A large map is among the largest things in memory, and a fit has two. So what
// the solves have freed goes back to the system first, and then the old map.
absl::StatusOr<bool> FitInFreedMemory(Session& session) {
  const auto trim = [&] {
    const std::shared_ptr<const State> state = session.state();
    if (state->map && IsLarge(*state->map)) malloc_trim(0);
  };
  trim();
  absl::StatusOr<bool> refitted = FitIfDue(session);
  trim();
  return refitted;
}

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
  if (context_.options.is_server)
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
    const auto session = Catching([&] { return sessions_.Find(name); });
    if (absl::IsResourceExhausted(session.status()))
      context_.troubles.Note(name, "", session.status());
    // The first is this thread's own core.
    std::array<std::optional<CoreClaim>, 2> claims;
    if (context_.clock.Now() < context_.last_query + kQueriesLikely) {
      for (auto& claim : claims) claim.emplace();
    }
    const auto start = std::chrono::steady_clock::now();
    const absl::StatusOr<bool> refitted =
        session.ok() ? FitInFreedMemory(**session) : session.status();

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

void Background::LookForStalls() {
  const Millis now = context_.clock.Now();
  if (now < next_look_) return;
  next_look_ = now + kStallInterval;
  for (const std::shared_ptr<Session>& session : sessions_.Unfinished()) {
    if (const auto entry = session->ReadEntry(); entry.ok())
      context_.stalls.Observe(*entry, context_.roster.CountFor(*entry, now),
                              now);
  }
  context_.stalls.Forget(now);
}

absl::Status Background::Maintain() {
  if (!caught_up_) {
    // The time of day may have been set back since these were leased.
    BEZMAP_ASSIGN_OR_RETURN(
        const auto pending,
        context_.store->ListOffering("", kNever - 1,
                                     std::numeric_limits<int>::max()));
    for (const SessionEntry& entry : pending)
      context_.clock.CatchUp(entry.ledger.last_lease());
    caught_up_ = true;
  }
  absl::Status refreshed =
      context_.roster.Refresh(*context_.store, context_.clock);
  BEZMAP_ASSIGN_OR_RETURN(const auto due, context_.store->ListDue());
  for (const SessionEntry& entry : due) {
    entry.damage.ok()
        ? Schedule(entry.name)
        : context_.troubles.Note(entry.name, entry.uid, entry.damage);
  }
  // Only while the store could load them again.
  sessions_.EvictIdle();
  if (context_.options.is_server) LookForStalls();
  return refreshed;
}

void Background::RunMaintenance(const std::stop_token& stop) {
  for (bool was_ok = true; !stop.stop_requested();
       Sleep(stop, kMaintenanceInterval)) {
    const absl::Status status = Catching([&] { return Maintain(); });
    context_.store_is_up = !absl::IsUnavailable(status);
    if (std::exchange(was_ok, status.ok()) != status.ok()) {
      status.ok() ? spdlog::info("the store is back")
                  : spdlog::error("{}", std::string(status.message()));
    }
  }
}

}  // namespace bezmap
