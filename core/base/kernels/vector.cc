// The kernels that make one pass over vectors.
#include <algorithm>

#include "core/base/kernels.h"
#include "core/base/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/base/kernels/vector.cc"
#include "hwy/foreach_target.h"
// Must follow foreach_target.h.
#include "core/base/kernels/lanes.h"
#include "hwy/contrib/math/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bezmap::kernels::HWY_NAMESPACE {
namespace {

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
HWY_EXPORT(AddScaledProduct);
HWY_EXPORT(SumSquares);
HWY_EXPORT(Exp);
HWY_EXPORT(Log1p);

}  // namespace

double Dot(const double* a, const double* b, Size size) {
  return HWY_DYNAMIC_DISPATCH(Dot)(a, b, size);
}

void AddScaled(double factor, const double* x, double* y, Size size) {
  HWY_DYNAMIC_DISPATCH(AddScaled)(factor, x, y, size);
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

}  // namespace bezmap::kernels
#endif  // HWY_ONCE
