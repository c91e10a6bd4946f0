#include "core/base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <fstream>
#include <memory>

#include "core/base/quotas.h"
#include "core/base/status.h"
#include "unsupported/Eigen/CXX11/ThreadPool"

namespace bezmap {
namespace {

constexpr int kMaxThreads = 1024;

std::atomic<int> chosen_cores = 0;
std::atomic<int> claimed_cores = 0;
thread_local int own_claims = 0;

// One call of ParallelFor. A helper that starts late finds no slice left, so
// the caller waits for the slices and not for the helpers.
struct Loop {
  Index count;
  Index grain;
  absl::FunctionRef<void(Index, Index)> body;
  std::atomic<int> unfinished;
  std::atomic<Index> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;

  void Drain() {
    for (Index begin = next.fetch_add(grain); begin < count;
         begin = next.fetch_add(grain)) {
      try {
        if (!failed.test()) body(begin, std::min(begin + grain, count));
      } catch (...) {
        if (!failed.test_and_set()) failure = std::current_exception();
      }
      if (--unfinished == 0) unfinished.notify_one();
    }
  }
};

// Never destroyed, since other threads may outlive main.
std::atomic<Eigen::ThreadPool*> pool = nullptr;

// A child of fork has none of its parent's threads.
void ForgetThreads() {
  pool = nullptr;
  claimed_cores = own_claims;
}

Eigen::ThreadPool& Pool() {
  [[maybe_unused]] static const int kRegistered =
      pthread_atfork(nullptr, nullptr, ForgetThreads);
  if (pool == nullptr) {
    auto fresh = std::make_unique<Eigen::ThreadPool>(CoreCount() - 1,
                                                     /*allow_spinning=*/false);
    if (Eigen::ThreadPool* none = nullptr;
        pool.compare_exchange_strong(none, fresh.get()))
      return *fresh.release();
  }
  return *pool;
}

}  // namespace

int CoreCount() {
  static const int kAllowed = [] {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
    std::ifstream groups("/proc/self/cgroup");
    const int quota = CpuQuota(groups, "/sys/fs/cgroup");
    return std::min(CPU_COUNT(&allowed), quota > 0 ? quota : kMaxThreads);
  }();
  return chosen_cores > 0 ? chosen_cores.load() : kAllowed;
}

absl::Status CheckThreadCount(int count) {
  if (count >= 1 && count <= kMaxThreads) return absl::OkStatus();
  return Invalid("threads is ", count, " but must be 1 to ", kMaxThreads);
}

absl::Status StartThreadPool(int count) {
  BEZMAP_RETURN_IF_ERROR(CheckThreadCount(count));
  chosen_cores = count;
  if (count > 1) Pool();
  return absl::OkStatus();
}

CoreClaim::CoreClaim() {
  ++own_claims;
  ++claimed_cores;
}

CoreClaim::~CoreClaim() {
  --own_claims;
  --claimed_cores;
}

void ParallelFor(Index count, Index grain,
                 absl::FunctionRef<void(Index, Index)> body) {
  const auto slices = static_cast<int>((count + grain - 1) / grain);
  const int idle = CoreCount() - claimed_cores - (own_claims > 0 ? 0 : 1);
  if (slices <= 1 || idle <= 0) {
    for (Index begin = 0; begin < count; begin += grain)
      body(begin, std::min(begin + grain, count));
    return;
  }
  const std::shared_ptr<Loop> loop(new Loop{count, grain, body, slices});
  for (int i = 0; i < std::min(idle, slices - 1); ++i)
    Pool().Schedule([loop] { loop->Drain(); });
  loop->Drain();
  for (int left = loop->unfinished; left > 0; left = loop->unfinished)
    loop->unfinished.wait(left);
  if (loop->failure) std::rethrow_exception(loop->failure);
}

}  // namespace bezmap
