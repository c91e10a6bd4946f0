#include "core/base/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/base/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/base/kernels.cc"
#include "hwy/foreach_target.h"
// Must follow foreach_target.h.
#include "hwy/aligned_allocator.h"
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace bezmap::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<double>;
using Lanes = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr Size kLanes = hn::MaxLanes(kTag);
// AVX-512 has twice the registers.
constexpr int kTileWidth = kLanes >= 8 ? 4 : 2;
constexpr int kTileHeight = 4;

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

// AddOuterProducts works on strips of this many columns, and as many rows as
// keep a strip in the first cache.
constexpr Size kStrip = kTileWidth * kLanes;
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

void AddScaledProduct(double factor, const double* x, const double* weights,
                      double* y, Size size) {
  const Lanes scale = hn::Set(kTag, factor);
  Size i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    hn::StoreU(
        hn::MulAdd(hn::Mul(scale, Load(weights + i)), Load(x + i), Load(y + i)),
        kTag, y + i);
  }
  for (; i < size; ++i) y[i] += factor * weights[i] * x[i];
}

double SumSquares(const double* x, const double* weights, Size size) {
  Lanes sum = hn::Zero(kTag);
  Size i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    sum = hn::MulAdd(hn::Mul(Load(weights + i), Load(x + i)), Load(x + i), sum);
  }
  double total = Sum(sum);
  for (; i < size; ++i) total += weights[i] * x[i] * x[i];
  return total;
}

template <bool kExp>
HWY_INLINE void Transform(double* values, Size size) {
  double tail[kLanes] = {};
  const Size whole = size - size % kLanes;
  std::copy(values + whole, values + size, tail);
  for (Size i = 0; i <= whole; i += kLanes) {
    double* const at = i < whole ? values + i : tail;
    hn::StoreU(kExp ? hn::Exp(kTag, Load(at)) : hn::Log1p(kTag, Load(at)), kTag,
               at);
  }
  std::copy_n(tail, size - whole, values + whole);
}

void Exp(double* values, Size size) { Transform<true>(values, size); }
void Log1p(double* values, Size size) { Transform<false>(values, size); }

}  // namespace
}  // namespace bezmap::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bezmap::kernels {
namespace {

HWY_EXPORT(Dot);
HWY_EXPORT(AddScaled);
HWY_EXPORT(AddRowProducts);
HWY_EXPORT(AddOuterProducts);
HWY_EXPORT(FactorCholesky);
HWY_EXPORT(SolveTransposed);
HWY_EXPORT(SolveUpper);
HWY_EXPORT(Rotate);
HWY_EXPORT(EvaluateMonomials);
HWY_EXPORT(CombineRows);
HWY_EXPORT(AddScaledProduct);
HWY_EXPORT(SumSquares);
HWY_EXPORT(Exp);
HWY_EXPORT(Log1p);

const std::vector<int64_t>& Targets() {
  static const auto kTargets = hwy::SupportedAndGeneratedTargets();
  return kTargets;
}

std::string NameOf(int64_t target) {
  if (target == HWY_AVX3) return "AVX-512";
  if (target == HWY_EMU128 || target == HWY_SCALAR) return "portable";
  return hwy::TargetName(target);
}

}  // namespace

double Dot(const double* a, const double* b, Size size) {
  return HWY_DYNAMIC_DISPATCH(Dot)(a, b, size);
}

void AddScaled(double factor, const double* x, double* y, Size size) {
  HWY_DYNAMIC_DISPATCH(AddScaled)(factor, x, y, size);
}

void AddRowProducts(double factor, Rows a, Rows b, Size depth, bool lower,
                    Output out) {
  HWY_DYNAMIC_DISPATCH(AddRowProducts)(factor, a, b, depth, lower, out);
}

void AddOuterProducts(const double* const* rows, const double* factors,
                      Size count, Size width, Output out) {
  HWY_DYNAMIC_DISPATCH(AddOuterProducts)(rows, factors, count, width, out);
}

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

void EvaluateMonomials(Monomials monomials, Size coordinates, Size degree,
                       double* powers, double* values) {
  HWY_DYNAMIC_DISPATCH(EvaluateMonomials)(monomials, coordinates, degree,
                                          powers, values);
}

void CombineRows(const double* basis, Size points, const double* const* rows,
                 Size terms, Size width, Output out) {
  HWY_DYNAMIC_DISPATCH(CombineRows)(basis, points, rows, terms, width, out);
}

void AddScaledProduct(double factor, const double* x, const double* weights,
                      double* y, Size size) {
  HWY_DYNAMIC_DISPATCH(AddScaledProduct)(factor, x, weights, y, size);
}

double SumSquares(const double* x, const double* weights, Size size) {
  return HWY_DYNAMIC_DISPATCH(SumSquares)(x, weights, size);
}

void Exp(double* values, Size size) { HWY_DYNAMIC_DISPATCH(Exp)(values, size); }

void Log1p(double* values, Size size) {
  HWY_DYNAMIC_DISPATCH(Log1p)(values, size);
}

std::vector<std::string> InstructionSets() {
  std::vector<std::string> names(Targets().size());
  std::ranges::transform(Targets(), names.begin(), NameOf);
  return names;
}

void UseInstructionSet(const std::string& name) {
  for (const int64_t target : Targets()) {
    if (NameOf(target) == name) hwy::SetSupportedTargetsForTest(target);
  }
}

}  // namespace bezmap::kernels
#endif  // HWY_ONCE
