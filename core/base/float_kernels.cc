#include "core/base/float_kernels.h"

#include <algorithm>

#include "core/base/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/base/float_kernels.cc"
#include "hwy/foreach_target.h"
// Must follow foreach_target.h.
#include "hwy/cache_control.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace bezmap::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using Lanes = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr Size kLanes = hn::MaxLanes(kTag);

HWY_INLINE float Sum(Lanes lanes) {
  return hn::GetLane(hn::SumOfLanes(kTag, lanes));
}

HWY_INLINE Lanes Load(const float* from) { return hn::Load(kTag, from); }

float DotFloats(const float* x, const float* vector, Size size) {
  Lanes even = hn::Zero(kTag);
  Lanes odd = even;
  Size i = 0;
  for (; i + kLanes < size; i += 2 * kLanes) {
    even = hn::MulAdd(Load(x + i), Load(vector + i), even);
    odd = hn::MulAdd(Load(x + i + kLanes), Load(vector + i + kLanes), odd);
  }
  if (i < size) even = hn::MulAdd(Load(x + i), Load(vector + i), even);
  return Sum(hn::Add(even, odd));
}

std::array<ColumnSums, 2> SumFloats(ColumnPair x, const float* vector,
                                    const float* weights, Size size,
                                    ColumnPair next) {
  Lanes dot[2] = {hn::Zero(kTag), hn::Zero(kTag)};
  Lanes sum[2] = {dot[0], dot[0]};
  Lanes squares[2] = {dot[0], dot[0]};
  for (Size i = 0; i < size; i += kLanes) {
#pragma GCC unroll 2
    for (int k = 0; k < 2; ++k) {
      hwy::Prefetch(next[k] + i);
      const Lanes entries = Load(x[k] + i);
      const Lanes weighted = hn::Mul(entries, Load(weights + i));
      dot[k] = hn::MulAdd(entries, Load(vector + i), dot[k]);
      sum[k] = hn::Add(weighted, sum[k]);
      squares[k] = hn::MulAdd(entries, weighted, squares[k]);
    }
  }
  return {{{Sum(dot[0]), Sum(sum[0]), Sum(squares[0])},
           {Sum(dot[1]), Sum(sum[1]), Sum(squares[1])}}};
}

void AddWeightedFloats(ColumnPair x, std::array<float, 2> factors, float shift,
                       const float* weights, float* vector, Size size) {
  for (Size i = 0; i < size; i += kLanes) {
    const Lanes sum =
        hn::MulAdd(hn::Set(kTag, factors[1]), Load(x[1] + i),
                   hn::MulSub(hn::Set(kTag, factors[0]), Load(x[0] + i),
                              hn::Set(kTag, shift)));
    hn::Store(hn::MulAdd(sum, Load(weights + i), Load(vector + i)), kTag,
              vector + i);
  }
}

void CorrelateFloats(const float* rows, Size count, Size size,
                     const float* vectors, Size used, float* out) {
  constexpr int kTile = 8;
  for (Size first = 0; first < count; first += kTile) {
    for (Size k = 0; k < used; k += kLanes) {
      // Rows past the end repeat the last one.
      const auto row = [&](int j) { return std::min(first + j, count - 1); };
      Lanes sums[kTile];
#pragma GCC unroll 8
      for (Lanes& sum : sums) sum = hn::Zero(kTag);
      for (Size i = 0; i < size; ++i) {
        const Lanes entries = Load(vectors + i * kFloatLanes + k);
#pragma GCC unroll 8
        for (int j = 0; j < kTile; ++j) {
          sums[j] = hn::MulAdd(hn::Set(kTag, rows[row(j) * size + i]), entries,
                               sums[j]);
        }
      }
#pragma GCC unroll 8
      for (int j = 0; j < kTile; ++j)
        hn::Store(sums[j], kTag, out + row(j) * kFloatLanes + k);
    }
  }
}

}  // namespace
}  // namespace bezmap::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bezmap::kernels {
namespace {

HWY_EXPORT(DotFloats);
HWY_EXPORT(SumFloats);
HWY_EXPORT(AddWeightedFloats);
HWY_EXPORT(CorrelateFloats);

}  // namespace

float DotFloats(const float* x, const float* vector, Size size) {
  return HWY_DYNAMIC_DISPATCH(DotFloats)(x, vector, size);
}

std::array<ColumnSums, 2> SumFloats(ColumnPair x, const float* vector,
                                    const float* weights, Size size,
                                    ColumnPair next) {
  return HWY_DYNAMIC_DISPATCH(SumFloats)(x, vector, weights, size, next);
}

void AddWeightedFloats(ColumnPair x, std::array<float, 2> factors, float shift,
                       const float* weights, float* vector, Size size) {
  HWY_DYNAMIC_DISPATCH(AddWeightedFloats)(x, factors, shift, weights, vector,
                                          size);
}

void CorrelateFloats(const float* rows, Size count, Size size,
                     const float* vectors, Size used, float* out) {
  HWY_DYNAMIC_DISPATCH(CorrelateFloats)(rows, count, size, vectors, used, out);
}

}  // namespace bezmap::kernels
#endif  // HWY_ONCE
