#ifndef BEZMAP_CORE_MAP_FIT_OUTPUT_SCALES_H_
#define BEZMAP_CORE_MAP_FIT_OUTPUT_SCALES_H_

#include "core/problem/sample.h"

namespace bezmap {

// One over each output's size, however small its unit, unless it is what
// rounding left of a zero. Such an output is tiny beside the largest and,
// unlike a real one, differs as much between neighbouring samples as between
// any two. Neighbours are near in their weights or, without those, in the other
// outputs.
Vector InverseOutputSizes(const Samples& samples, const Vector& sizes);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_FIT_OUTPUT_SCALES_H_
