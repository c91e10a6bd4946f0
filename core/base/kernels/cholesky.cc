// The kernels that make, use and update a Cholesky factor.
#include <algorithm>
#include <cmath>

#include "core/base/kernels.h"
#include "core/base/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/base/kernels/cholesky.cc"
#include "hwy/foreach_target.h"
// Must follow foreach_target.h.
#include "core/base/kernels/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace bezmap::kernels::HWY_NAMESPACE {
namespace {

// Takes the rows above `first` out of a register tile of the next rows.
HWY_INLINE void EliminateTile(Output matrix, Size first, Size column) {
  double* const tile = matrix.data + first * matrix.stride + column;
  Lanes sums[kTileHeight][kTileWidth];
#pragma GCC unroll 4
  for (int i = 0; i < kTileHeight; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < kTileWidth; ++j)
      sums[i][j] = Load(tile + i * matrix.stride + j * kLanes);
  }
  const double* row = matrix.data;
  for (Size k = 0; k < first; ++k, row += matrix.stride) {
#pragma GCC unroll 4
    for (int i = 0; i < kTileHeight; ++i) {
      const Lanes factor = hn::Set(kTag, row[first + i]);
#pragma GCC unroll 4
      for (int j = 0; j < kTileWidth; ++j)
        sums[i][j] =
            hn::NegMulAdd(factor, Load(row + column + j * kLanes), sums[i][j]);
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < kTileHeight; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < kTileWidth; ++j)
      hn::StoreU(sums[i][j], kTag, tile + i * matrix.stride + j * kLanes);
  }
}

bool FactorCholesky(Output matrix, Size size) {
  static_assert(kStrip <= kCholeskyMargin);
  for (Size first = 0; first < size; first += kTileHeight) {
    for (Size column = first; column < size; column += kStrip)
      EliminateTile(matrix, first, column);
    for (Size i = first; i < std::min(first + kTileHeight, size); ++i) {
      double* const row = matrix.data + i * matrix.stride;
      double square = row[i];
      for (Size k = first; k < i; ++k)
        square -= std::pow(matrix.data[k * matrix.stride + i], 2);
      if (!(square > 0)) return false;
      const Lanes inverse = hn::Set(kTag, 1 / std::sqrt(square));
      for (Size j = first; j < size; j += kLanes) {
        Lanes entries = Load(row + j);
        for (Size k = first; k < i; ++k) {
          const double* const above = matrix.data + k * matrix.stride;
          entries =
              hn::NegMulAdd(hn::Set(kTag, above[i]), Load(above + j), entries);
        }
        hn::StoreU(hn::Mul(entries, inverse), kTag, row + j);
      }
      row[i] = std::sqrt(square);
    }
  }
  return true;
}

// Four rows at a time, so that each pass over the vector does more.
void SolveTransposed(Rows upper, double* vector) {
  const Size size = upper.count;
  for (Size first = 0; first < size; first += kTileHeight) {
    const Size end = std::min(first + kTileHeight, size);
    const double* const top = upper.data + first * upper.stride;
    for (Size i = first; i < end; ++i) {
      const double* const row = upper.data + i * upper.stride;
      const double entry = vector[i] *= 1 / row[i];
      for (Size j = i + 1; j < end; ++j) vector[j] -= entry * row[j];
    }
    if (end == size) return;
    const double x[kTileHeight] = {vector[first], vector[first + 1],
                                   vector[first + 2], vector[first + 3]};
    Size j = end;
    for (; j + kLanes <= size; j += kLanes) {
      Lanes entries = Load(vector + j);
#pragma GCC unroll 4
      for (int i = 0; i < kTileHeight; ++i)
        entries = hn::NegMulAdd(hn::Set(kTag, x[i]),
                                Load(top + i * upper.stride + j), entries);
      hn::StoreU(entries, kTag, vector + j);
    }
    for (; j < size; ++j) {
      for (int i = 0; i < kTileHeight; ++i)
        vector[j] -= x[i] * top[i * upper.stride + j];
    }
  }
}

// Four rows at a time, so that their sums do not wait for each other.
void SolveUpper(Rows upper, double* vector) {
  const Size size = upper.count;
  for (Size end = size; end > 0; end -= kTileHeight) {
    const Size first = std::max<Size>(end - kTileHeight, 0);
    for (Size i = first; i < end; ++i)
      vector[i] -=
          Dot(upper.data + i * upper.stride + end, vector + end, size - end);
    for (Size i = end - 1; i >= first; --i) {
      const double entry = vector[i] *= 1 / upper.data[i * upper.stride + i];
      for (Size k = first; k < i; ++k)
        vector[k] -= entry * upper.data[k * upper.stride + i];
    }
  }
}

void Rotate(double cosine, double sine, double* x, double* y, Size size) {
  const Lanes c = hn::Set(kTag, cosine);
  const Lanes s = hn::Set(kTag, sine);
  Size i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    const Lanes a = Load(x + i);
    const Lanes b = Load(y + i);
    hn::StoreU(hn::MulAdd(c, a, hn::Mul(s, b)), kTag, x + i);
    hn::StoreU(hn::NegMulAdd(s, a, hn::Mul(c, b)), kTag, y + i);
  }
  for (; i < size; ++i) {
    const double a = x[i];
    x[i] = cosine * a + sine * y[i];
    y[i] = cosine * y[i] - sine * a;
  }
}

}  // namespace
}  // namespace bezmap::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bezmap::kernels {
namespace {

HWY_EXPORT(FactorCholesky);
HWY_EXPORT(SolveTransposed);
HWY_EXPORT(SolveUpper);
HWY_EXPORT(Rotate);

}  // namespace

bool FactorCholesky(Output matrix, Size size) {
  return HWY_DYNAMIC_DISPATCH(FactorCholesky)(matrix, size);
}

void SolveTransposed(Rows upper, double* vector) {
  HWY_DYNAMIC_DISPATCH(SolveTransposed)(upper, vector);
}

void SolveUpper(Rows upper, double* vector) {
  HWY_DYNAMIC_DISPATCH(SolveUpper)(upper, vector);
}

void Rotate(double cosine, double sine, double* x, double* y, Size size) {
  HWY_DYNAMIC_DISPATCH(Rotate)(cosine, sine, x, y, size);
}

}  // namespace bezmap::kernels
#endif  // HWY_ONCE
