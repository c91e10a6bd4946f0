#ifndef BEZMAP_CORE_BASE_PARALLEL_H_
#define BEZMAP_CORE_BASE_PARALLEL_H_

#include "absl/functional/function_ref.h"
#include "core/base/matrix.h"

namespace bezmap {

// The cores that this process may run on.
int CoreCount();

// Has the calling thread's ParallelFor use this many cores less, if it can.
void LeaveCoresIdle(int count);

// Calls body(begin, end) on the consecutive slices of [0, count) that are
// `grain` long, on all cores. The slices do not depend on the number of cores,
// so neither do results. A single slice runs on the calling thread.
void ParallelFor(Index count, Index grain,
                 absl::FunctionRef<void(Index, Index)> body);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_PARALLEL_H_
