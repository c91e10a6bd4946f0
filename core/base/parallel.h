#ifndef BEZMAP_CORE_BASE_PARALLEL_H_
#define BEZMAP_CORE_BASE_PARALLEL_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/base/matrix.h"

namespace bezmap {

// The threads that this process computes on: by default, the cores that its
// affinity and its container's CPU quota allow.
int CoreCount();

// InvalidArgument for a count that only a mistake would ask for.
absl::Status CheckThreadCount(int count);
// Sets CoreCount() and starts the pool, whose threads take the caller's
// priority and signal mask. Otherwise the first ParallelFor starts it.
absl::Status StartThreadPool(int count);

// While it lives, ParallelFor leaves a core to a thread outside the pool.
class CoreClaim {
 public:
  // The first claim of a thread is for that thread itself.
  CoreClaim();
  ~CoreClaim();
  CoreClaim(const CoreClaim&) = delete;
  CoreClaim& operator=(const CoreClaim&) = delete;
};

// Calls body(begin, end) on the consecutive slices of [0, count) that are
// `grain` long, on this thread and on the idle cores of one shared pool. The
// slices do not depend on the number of cores, so neither do results. Calls may
// nest. The first exception is thrown again here.
void ParallelFor(Index count, Index grain,
                 absl::FunctionRef<void(Index, Index)> body);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_PARALLEL_H_
