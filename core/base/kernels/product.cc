// The kernels that multiply matrices.
#include <algorithm>

#include "core/base/kernels.h"
#include "core/base/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/base/kernels/product.cc"
#include "hwy/foreach_target.h"
// Must follow foreach_target.h.
#include "core/base/kernels/lanes.h"
#include "hwy/aligned_allocator.h"

HWY_BEFORE_NAMESPACE();
namespace bezmap::kernels::HWY_NAMESPACE {
namespace {

// Its sums and one row of each side fill the registers.
constexpr int kProductWidth = kLanes >= 8 ? 4 : 3;

// One register tile of AddRowProducts. Rows past the end repeat the last one,
// and are not written.
HWY_INLINE void AddProductTile(double factor, Rows a, Rows b, Size depth,
                               Output out) {
  const double* left[kTileHeight];
  const double* right[kProductWidth];
  Lanes sums[kTileHeight][kProductWidth];
#pragma GCC unroll 4
  for (int i = 0; i < kTileHeight; ++i) {
    left[i] = a.data + std::min<Size>(i, a.count - 1) * a.stride;
#pragma GCC unroll 4
    for (int j = 0; j < kProductWidth; ++j) {
      right[j] = b.data + std::min<Size>(j, b.count - 1) * b.stride;
      sums[i][j] = hn::Zero(kTag);
    }
  }
  const Size whole = depth - depth % kLanes;
  for (Size k = 0; k < whole; k += kLanes) {
    Lanes column[kProductWidth];
#pragma GCC unroll 4
    for (int j = 0; j < kProductWidth; ++j) column[j] = Load(right[j] + k);
#pragma GCC unroll 4
    for (int i = 0; i < kTileHeight; ++i) {
      const Lanes row = Load(left[i] + k);
#pragma GCC unroll 4
      for (int j = 0; j < kProductWidth; ++j) {
        sums[i][j] = hn::MulAdd(row, column[j], sums[i][j]);
      }
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < kTileHeight; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < kProductWidth; ++j) {
      double total = Sum(sums[i][j]);
      for (Size k = whole; k < depth; ++k) total += left[i][k] * right[j][k];
      if (i < a.count && j < b.count) {
        out.data[i * out.stride + j] += factor * total;
      }
    }
  }
}

void AddRowProducts(double factor, Rows a, Rows b, Size depth, bool lower,
                    Output out) {
  // A tile of `a` stays in the first cache, a panel of `b` in the second.
  constexpr Size kPanelDepth = 512;
  constexpr Size kPanelRows = 60;
  for (Size k = 0; k < depth; k += kPanelDepth) {
    for (Size panel = 0; panel < b.count; panel += kPanelRows) {
      for (Size i = lower ? panel : 0; i < a.count; i += kTileHeight) {
        const Size end = std::min(
            {panel + kPanelRows, b.count, lower ? i + kTileHeight : b.count});
        for (Size j = panel; j < end; j += kProductWidth) {
          AddProductTile(factor,
                         {a.data + i * a.stride + k, a.count - i, a.stride},
                         {b.data + j * b.stride + k, b.count - j, b.stride},
                         std::min(kPanelDepth, depth - k),
                         {out.data + i * out.stride + j, out.stride});
        }
      }
    }
  }
}

// AddOuterProducts works on strips of kStrip columns, and as many rows as keep
// a strip in the first cache.
constexpr Size kStripDepth = 96;

// out(i, j) += sum_k left[k][i] * right[k][j], for two packed strips, in the
// first `rows` x `columns` of a register tile.
HWY_INLINE void AddOuterTile(const double* left, const double* right,
                             Size depth, Size rows, Size columns, Output out) {
  constexpr int kRows = std::min<int>(kTileHeight, kStrip);
  Lanes sums[kRows][kTileWidth];
#pragma GCC unroll 4
  for (auto& row : sums) {
#pragma GCC unroll 4
    for (Lanes& sum : row) sum = hn::Zero(kTag);
  }
  for (Size k = 0; k < depth * kStrip; k += kStrip) {
#pragma GCC unroll 4
    for (int i = 0; i < kRows; ++i) {
      const Lanes factor = hn::Set(kTag, left[k + i]);
#pragma GCC unroll 4
      for (int j = 0; j < kTileWidth; ++j) {
        sums[i][j] =
            hn::MulAdd(factor, Load(right + k + j * kLanes), sums[i][j]);
      }
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < kRows; ++i) {
    double row[kStrip];
#pragma GCC unroll 4
    for (int j = 0; j < kTileWidth; ++j)
      hn::StoreU(sums[i][j], kTag, row + j * kLanes);
    if (i < rows) AddScaled(1, row, out.data + i * out.stride, columns);
  }
}

void AddOuterProducts(const double* const* rows, const double* factors,
                      Size count, Size width, Output out) {
  if (count == 0) return;
  const Size strips = (width + kStrip - 1) / kStrip;
  const Size strip_size = std::min(count, kStripDepth) * kStrip;
  const auto packed = hwy::AllocateAligned<double>((strips + 1) * strip_size);
  double* const scaled = &packed[strips * strip_size];
  for (Size first = 0; first < count; first += kStripDepth) {
    const Size depth = std::min(kStripDepth, count - first);
    for (Size k = 0; k < depth; ++k) {
      for (Size s = 0; s < strips; ++s) {
        double* const to = &packed[s * strip_size + k * kStrip];
        for (Size j = 0; j < kStrip; j += kLanes)
          hn::Store(hn::Zero(kTag), kTag, to + j);
        AddScaled(1, rows[first + k] + s * kStrip, to,
                  std::min(kStrip, width - s * kStrip));
      }
    }
    for (Size column = 0; column < width; column += kStrip) {
      const double* const strip = &packed[column / kStrip * strip_size];
      for (Size at = 0; at < depth * kStrip; at += kLanes) {
        hn::Store(hn::Mul(hn::Set(kTag, factors[first + at / kStrip]),
                          Load(strip + at)),
                  kTag, scaled + at);
      }
      for (Size row = column; row < width;
           row += std::min<Size>(kTileHeight, kStrip)) {
        AddOuterTile(&packed[row / kStrip * strip_size + row % kStrip], scaled,
                     depth, width - row, std::min(kStrip, width - column),
                     {out.data + row * out.stride + column, out.stride});
      }
    }
  }
}

}  // namespace
}  // namespace bezmap::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bezmap::kernels {
namespace {

HWY_EXPORT(AddRowProducts);
HWY_EXPORT(AddOuterProducts);

}  // namespace

void AddRowProducts(double factor, Rows a, Rows b, Size depth, bool lower,
                    Output out) {
  HWY_DYNAMIC_DISPATCH(AddRowProducts)(factor, a, b, depth, lower, out);
}

void AddOuterProducts(const double* const* rows, const double* factors,
                      Size count, Size width, Output out) {
  HWY_DYNAMIC_DISPATCH(AddOuterProducts)(rows, factors, count, width, out);
}

}  // namespace bezmap::kernels
#endif  // HWY_ONCE
