#include "server/store/sql/pool.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/base/catching.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

// More than the fits at work can hold.
constexpr int kMaxConnections = 20;

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> Pool::Borrow() {
  MutexLock lock(mutex_);
  returned_.wait(lock, [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return lent_ < kMaxConnections;
  });
  ++lent_;
  while (!idle_.empty()) {
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    if (connection->IsReusable()) return connection;
  }
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  if (!outage_.ok() && start < next_attempt_) return outage_;
  next_attempt_ = Clock::time_point::max();
  lock.Unlock();
  auto connection = Catching([&] { return database_->Connect(); });
  lock.Lock();
  outage_ = connection.status();
  next_attempt_ = Clock::now() + (Clock::now() - start);
  return connection;
}

absl::Status Pool::With(const Job& job) {
  absl::StatusOr<std::unique_ptr<Connection>> connection = Borrow();
  const absl::Cleanup give_back = [&] {
    const MutexLock lock(mutex_);
    if (connection.ok()) idle_.push_back(*std::move(connection));
    --lent_;
    returned_.notify_one();
  };
  return connection.ok() ? job(**connection) : connection.status();
}

absl::Status Pool::Read(const Job& job) {
  return With([&](Connection& connection) {
    return connection.Transact(Connection::Mode::kSnapshot,
                               [&] { return job(connection); });
  });
}

absl::Status Pool::Commit(std::span<Waiter* const> group) {
  using Mode = Connection::Mode;
  const bool synced =
      std::ranges::contains(group, Mode::kSynced, &Waiter::mode);
  const Job all = [&](Connection& connection) {
    return connection.Transact(synced ? Mode::kSynced : Mode::kUnsynced, [&] {
      for (Waiter* waiter : group)
        BEZMAP_RETURN_IF_ERROR(waiter->job(connection));
      return absl::OkStatus();
    });
  };
  // Others are waiting on this thread.
  return Catching([&] { return With(all); });
}

absl::Status Pool::Write(const std::string& session, Connection::Mode mode,
                         const Job& job) {
  Waiter self{job, mode};
  MutexLock lock(mutex_);
  const auto [queue, was_idle] =
      queues_.try_emplace(is_shared() ? session : "");
  queue->second.push_back(&self);
  self.leads = was_idle;
  self.woken.wait(lock, [&] { return self.done || self.leads; });
  if (self.done) return self.status;
  const std::vector<Waiter*> group = std::exchange(queue->second, {});
  lock.Unlock();

  // One job's failure must not fail the others, so they go again, alone. After
  // a lost connection the commit may have happened, so that is the caller's
  // choice.
  const absl::Status status = Commit(group);
  const bool again =
      !status.ok() && group.size() > 1 && !absl::IsUnavailable(status);
  for (Waiter* waiter : group)
    waiter->status = again ? Commit({&waiter, 1}) : status;

  lock.Lock();
  for (Waiter* waiter : group) {
    waiter->done = true;
    waiter->woken.notify_one();
  }
  if (queue->second.empty()) {
    queues_.erase(queue);
  } else {
    queue->second[0]->leads = true;
    queue->second[0]->woken.notify_one();
  }
  return self.status;
}

}  // namespace bezmap
