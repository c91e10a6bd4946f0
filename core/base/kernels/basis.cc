// The kernels that evaluate polynomials at many points.
#include <algorithm>

#include "core/base/kernels.h"
#include "core/base/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/base/kernels/basis.cc"
#include "hwy/foreach_target.h"
// Must follow foreach_target.h.
#include "core/base/kernels/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace bezmap::kernels::HWY_NAMESPACE {
namespace {

void EvaluateMonomials(Monomials monomials, Size coordinates, Size degree,
                       double* powers, double* values) {
  for (Size m = 0; m < coordinates; ++m) {
    double* const first = powers + m * degree * kBlock;
    for (Size e = 1; e < degree; ++e) {
      for (Size i = 0; i < kBlock; i += kLanes) {
        hn::StoreU(hn::Mul(Load(first + i), Load(first + (e - 1) * kBlock + i)),
                   kTag, first + e * kBlock + i);
      }
    }
  }
  constexpr Size kRun = 8;
  for (Size k = 0; k < monomials.count; ++k) {
    for (Size i = 0; i < kBlock; i += kRun * kLanes) {
      Lanes products[kRun];
#pragma GCC unroll 8
      for (Lanes& product : products) {
        product = hn::Set(kTag, monomials.multipliers[k]);
      }
      for (int f = monomials.starts[k]; f < monomials.starts[k + 1]; ++f) {
        const double* const power = powers + monomials.factors[f] * kBlock + i;
#pragma GCC unroll 8
        for (Size r = 0; r < kRun; ++r) {
          products[r] = hn::Mul(products[r], Load(power + r * kLanes));
        }
      }
#pragma GCC unroll 8
      for (Size r = 0; r < kRun; ++r) {
        hn::StoreU(products[r], kTag, values + k * kBlock + i + r * kLanes);
      }
    }
  }
}

// kPoints rows of CombineRows, two vectors at a time. The last vectors overlap
// the ones before them, so that no tail is left.
template <int kPoints>
HWY_INLINE void CombineTile(const double* basis, const double* const* rows,
                            Size terms, Size width, Output out) {
  for (Size j = 0; j < width; j += 2 * kLanes) {
    const Size at[2] = {std::min(j, width - kLanes),
                        std::min(j + kLanes, width - kLanes)};
    Lanes sums[kPoints][2];
#pragma GCC unroll 8
    for (auto& sum : sums) sum[0] = sum[1] = hn::Zero(kTag);
    for (Size k = 0; k < terms; ++k) {
      const Lanes first = Load(rows[k] + at[0]);
      const Lanes second = Load(rows[k] + at[1]);
#pragma GCC unroll 8
      for (int i = 0; i < kPoints; ++i) {
        const Lanes factor = hn::Set(kTag, basis[k * kBlock + i]);
        sums[i][0] = hn::MulAdd(factor, first, sums[i][0]);
        sums[i][1] = hn::MulAdd(factor, second, sums[i][1]);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < kPoints; ++i) {
      hn::StoreU(sums[i][0], kTag, out.data + i * out.stride + at[0]);
      hn::StoreU(sums[i][1], kTag, out.data + i * out.stride + at[1]);
    }
  }
}

void CombineRows(const double* basis, Size points, const double* const* rows,
                 Size terms, Size width, Output out) {
  if (width < kLanes) {
    // Too narrow for a vector, so the points take the lanes.
    for (Size j = 0; j < width; ++j) {
      double column[kBlock];
      std::fill_n(column, points, 0.0);
      for (Size k = 0; k < terms; ++k) {
        AddScaled(rows[k][j], basis + k * kBlock, column, points);
      }
      for (Size i = 0; i < points; ++i)
        out.data[i * out.stride + j] = column[i];
    }
    return;
  }
  constexpr int kPoints = 2 * kTileWidth;
  Size i = 0;
  for (; i + kPoints <= points; i += kPoints) {
    CombineTile<kPoints>(basis + i, rows, terms, width,
                         {out.data + i * out.stride, out.stride});
  }
  for (; i < points; ++i) {
    CombineTile<1>(basis + i, rows, terms, width,
                   {out.data + i * out.stride, out.stride});
  }
}

}  // namespace
}  // namespace bezmap::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bezmap::kernels {
namespace {

HWY_EXPORT(EvaluateMonomials);
HWY_EXPORT(CombineRows);

}  // namespace

void EvaluateMonomials(Monomials monomials, Size coordinates, Size degree,
                       double* powers, double* values) {
  HWY_DYNAMIC_DISPATCH(EvaluateMonomials)(monomials, coordinates, degree,
                                          powers, values);
}

void CombineRows(const double* basis, Size points, const double* const* rows,
                 Size terms, Size width, Output out) {
  HWY_DYNAMIC_DISPATCH(CombineRows)(basis, points, rows, terms, width, out);
}

}  // namespace bezmap::kernels
#endif  // HWY_ONCE
