// What the kernels share: vectors of doubles, the shape of a register tile, and
// the two loops that the others inline. Highway includes this once for each
// instruction set, so the guard is one that it toggles.
#if defined(BEZMAP_CORE_BASE_KERNELS_LANES_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BEZMAP_CORE_BASE_KERNELS_LANES_H_
#undef BEZMAP_CORE_BASE_KERNELS_LANES_H_
#else
#define BEZMAP_CORE_BASE_KERNELS_LANES_H_
#endif

#include "core/base/kernels.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace bezmap::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<double>;
using Lanes = hn::Vec<Tag>;
inline constexpr Tag kTag;
inline constexpr Size kLanes = hn::MaxLanes(kTag);
// AVX-512 has twice the registers.
inline constexpr int kTileWidth = kLanes >= 8 ? 4 : 2;
inline constexpr int kTileHeight = 4;
// The columns of a register tile.
inline constexpr Size kStrip = kTileWidth * kLanes;

HWY_INLINE double Sum(Lanes lanes) {
  return hn::GetLane(hn::SumOfLanes(kTag, lanes));
}

HWY_INLINE Lanes Load(const double* from) { return hn::LoadU(kTag, from); }

HWY_INLINE double Dot(const double* a, const double* b, Size size) {
  Size i = 0;
  double total = 0;
  if (size >= kLanes) {
    Lanes sums[4] = {hn::Zero(kTag), hn::Zero(kTag), hn::Zero(kTag),
                     hn::Zero(kTag)};
    while (i + 4 * kLanes <= size) {
#pragma GCC unroll 4
      for (Lanes& sum : sums) {
        sum = hn::MulAdd(Load(a + i), Load(b + i), sum);
        i += kLanes;
      }
    }
    for (; i + kLanes <= size; i += kLanes) {
      sums[0] = hn::MulAdd(Load(a + i), Load(b + i), sums[0]);
    }
    total = Sum(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
  }
  for (; i < size; ++i) total += a[i] * b[i];
  return total;
}

HWY_INLINE void AddScaled(double factor, const double* x, double* y,
                          Size size) {
  const Lanes scale = hn::Set(kTag, factor);
  Size i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    hn::StoreU(hn::MulAdd(scale, Load(x + i), Load(y + i)), kTag, y + i);
  }
  for (; i < size; ++i) y[i] += factor * x[i];
}

}  // namespace bezmap::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // BEZMAP_CORE_BASE_KERNELS_LANES_H_
