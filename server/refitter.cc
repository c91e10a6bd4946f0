#include "server/refitter.h"

#include <utility>

#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

void LogProgress(const Session& session) {
  if (!spdlog::should_log(spdlog::level::info)) return;
  const std::shared_ptr<const Session::State> state = session.state();
  const v1::SessionStatus status = session.StatusOf(*state);
  spdlog::log(status.phase() == v1::PHASE_FINISHED ? spdlog::level::info
                                                   : spdlog::level::debug,
              "session {}: {} with {} samples, map {}, error {:.3g}",
              session.name(), v1::Phase_Name(status.phase()), status.samples(),
              status.map_version(), state->error);
}

}  // namespace

Refitter::Refitter(int threads) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { Run(stop); });
  }
}

void Refitter::Schedule(const std::shared_ptr<Session>& session) {
  if (!session->IsDue()) return;
  const std::scoped_lock lock(mutex_);
  if (!claimed_.insert(session.get()).second) return;
  queue_.push_back(session);
  queued_.notify_one();
}

void Refitter::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    if (!queued_.wait(lock, stop, [&] { return !queue_.empty(); })) return;
    const std::shared_ptr<Session> session = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    if (const absl::Status status = session->Work(); status.ok()) {
      LogProgress(*session);
    } else {
      spdlog::error("session {}: {}", session->name(), status.ToString());
      // The store may recover, as when a full disk is cleared.
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
    lock.lock();
    claimed_.erase(session.get());
    lock.unlock();
    Schedule(session);
  }
}

}  // namespace bezmap
