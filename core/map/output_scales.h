#ifndef BEZMAP_CORE_MAP_OUTPUT_SCALES_H_
#define BEZMAP_CORE_MAP_OUTPUT_SCALES_H_

#include <utility>

#include "absl/functional/function_ref.h"
#include "core/base/matrix.h"

namespace bezmap {

// One over each output's size, however small its unit, unless it is what
// rounding left of a zero. Such an output is tiny beside the largest and,
// unlike a real one, differs as much between neighbouring points as between any
// two. `read` gives the weight and the outputs of each of `count` points.
// Where weights are empty, neighbours are near in the other outputs.
Vector InverseOutputSizes(
    const Vector& sizes, Index count,
    absl::FunctionRef<std::pair<Vector, Vector>(Index)> read);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_OUTPUT_SCALES_H_
