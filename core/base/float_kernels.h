#ifndef BEZMAP_CORE_BASE_FLOAT_KERNELS_H_
#define BEZMAP_CORE_BASE_FLOAT_KERNELS_H_

#include <array>

#include "core/base/kernels.h"

// Hot loops in single precision, dispatched as in kernels.h. Arrays are aligned
// to kFloatLanes entries, and every `size` is a multiple of that.
namespace bezmap::kernels {

inline constexpr Size kFloatLanes = 16;

// Columns are taken two at a time, which hides the latency of their sums.
using ColumnPair = std::array<const float*, 2>;

struct ColumnSums {
  float dot;      // Of x * vector.
  float sum;      // Of x * weights.
  float squares;  // Of x^2 * weights.
};

float DotFloats(const float* x, const float* vector, Size size);

// `next` are the columns of a coming call, which are fetched meanwhile.
std::array<ColumnSums, 2> SumFloats(ColumnPair x, const float* vector,
                                    const float* weights, Size size,
                                    ColumnPair next);

// vector += weights * (factors[0] * x[0] + factors[1] * x[1] - shift).
void AddWeightedFloats(ColumnPair x, std::array<float, 2> factors, float shift,
                       const float* weights, float* vector, Size size);

// out(j, k) = sum_i rows(j, i) * vectors(i, k), for `count` rows of `size`
// entries and the first `used` of kFloatLanes vectors. All three are row-major.
void CorrelateFloats(const float* rows, Size count, Size size,
                     const float* vectors, Size used, float* out);

}  // namespace bezmap::kernels

#endif  // BEZMAP_CORE_BASE_FLOAT_KERNELS_H_
