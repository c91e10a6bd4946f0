#ifndef BEZMAP_CLIENT_LEASE_KEEPER_H_
#define BEZMAP_CLIENT_LEASE_KEEPER_H_

#include <condition_variable>
#include <thread>

#include "core/base/mutex.h"
#include "proto/api.h"

namespace bezmap {

// Renews one worker's lease in the background, for as long as it is held.
class LeaseKeeper {
 public:
  // `api` must outlive the keeper.
  explicit LeaseKeeper(Api& api);

  void Hold(const std::string& worker, const v1::LeaseTasksResponse& lease);
  void Release();

 private:
  void Run(const std::stop_token& stop);

  Api& api_;
  Mutex mutex_;
  v1::RenewLeasesRequest held_ ABSL_GUARDED_BY(mutex_);
  std::chrono::duration<double> interval_ ABSL_GUARDED_BY(mutex_);
  std::condition_variable_any shortened_;
  std::jthread thread_;  // Last, so that it stops first.
};

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_LEASE_KEEPER_H_
