#include "core/base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace bezmap {
namespace {

thread_local int idle_cores = 0;

}  // namespace

int CoreCount() {
  static const int kCount = [] {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
    return CPU_COUNT(&allowed);
  }();
  return kCount;
}

void LeaveCoresIdle(int count) { idle_cores = count; }

void ParallelFor(Index count, Index grain,
                 absl::FunctionRef<void(Index, Index)> body) {
  std::atomic<Index> next = 0;
  const auto drain = [&] {
    for (Index begin = next.fetch_add(grain); begin < count;
         begin = next.fetch_add(grain)) {
      body(begin, std::min(begin + grain, count));
    }
  };
  const Index threads =
      std::min<Index>(CoreCount() - idle_cores, (count + grain - 1) / grain);
  std::vector<std::future<void>> helpers;
  for (Index i = 1; i < threads; ++i) {
    helpers.push_back(std::async(std::launch::async, drain));
  }
  drain();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace bezmap
