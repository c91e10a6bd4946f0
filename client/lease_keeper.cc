#include "client/lease_keeper.h"

#include "core/base/catching.h"
#include "proto/session_name.h"

namespace bezmap {
namespace {

// Two renewals in a row may then fail before the lease is lost.
constexpr double kRenewalsPerLease = 3.5;

}  // namespace

LeaseKeeper::LeaseKeeper(Api& api)
    : api_(api),
      interval_(std::chrono::hours(1)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void LeaseKeeper::Hold(const std::string& worker,
                       const v1::LeaseTasksResponse& lease) {
  const MutexLock lock(mutex_);
  held_.set_session(Pinned(lease.session(), lease.session_uid()));
  held_.set_worker(worker);
  for (const v1::Task& task : lease.tasks()) held_.add_task_ids(task.id());
  const std::chrono::duration<double> interval(lease.lease_seconds() /
                                               kRenewalsPerLease);
  if (std::exchange(interval_, interval) > interval) shortened_.notify_one();
}

void LeaseKeeper::Release() {
  const MutexLock lock(mutex_);
  held_.Clear();
}

void LeaseKeeper::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    MutexLock lock(mutex_);
    const std::chrono::duration<double> interval = interval_;
    if (shortened_.wait_for(lock, stop, interval,
                            [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
                              return interval_ < interval;
                            }) ||
        held_.task_ids().empty()) {
      continue;
    }
    const v1::RenewLeasesRequest request = held_;
    lock.Unlock();
    // A lost lease needs no action: its samples are accepted all the same.
    Catching([&] { return api_.RenewLeases(request, {}); }).IgnoreError();
  }
}

}  // namespace bezmap
