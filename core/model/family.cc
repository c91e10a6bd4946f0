#include "core/model/family.h"

#include <cmath>

#include "core/base/kernels.h"

namespace bezmap {
namespace {

// Far past any real predictor, yet products of exponentials stay finite.
constexpr double kMaxExponent = 200;

Vector Exp(Vector exponents) {
  exponents = exponents.cwiseMax(-kMaxExponent).cwiseMin(kMaxExponent);
  kernels::Exp(exponents.data(), exponents.size());
  return exponents;
}

// The predictor, signed so that a positive one favours the wrong class.
Vector Margins(const VectorView& targets, const VectorView& predictors) {
  return (1 - 2 * targets.array()) * predictors.array();
}

}  // namespace

Vector ExpectedTargets(Family family, const VectorView& predictors) {
  if (HasIdentityLink(family)) return predictors;
  if (HasLogLink(family)) return Exp(predictors);
  return (1 + Exp(-predictors).array()).inverse();
}

Vector RowLoss::Values(const VectorView& targets,
                       const VectorView& predictors) const {
  switch (family) {
    case Family::kGaussian:
      return (predictors - targets).cwiseAbs2() / 2;
    case Family::kPoisson:
      return Exp(predictors) - targets.cwiseProduct(predictors);
    case Family::kGamma:
      return targets.cwiseProduct(Exp(-predictors)) + predictors;
    case Family::kHuber: {
      const auto size = (predictors - targets).array().abs();
      return size.min(delta) * (size - size.min(delta) / 2);
    }
    case Family::kBinomial:
      break;
  }
  const Vector margins = Margins(targets, predictors);
  Vector values = Exp(-margins.cwiseAbs());
  kernels::Log1p(values.data(), values.size());
  return values + margins.cwiseMax(0);
}

Vector RowLoss::LeastValues(const VectorView& targets) const {
  if (!HasLogLink(family)) return Vector::Zero(targets.size());
  return Values(targets, targets.cwiseMax(1e-300).array().log());
}

void RowLoss::Differentiate(const VectorView& targets,
                            const VectorView& predictors, Vector& slopes,
                            Vector& curvatures) const {
  switch (family) {
    case Family::kGaussian:
      slopes = predictors - targets;
      curvatures.setOnes(targets.size());
      return;
    case Family::kPoisson:
      curvatures = Exp(predictors);
      slopes = curvatures - targets;
      return;
    case Family::kGamma:
      curvatures = targets.cwiseProduct(Exp(-predictors));
      slopes = 1 - curvatures.array();
      return;
    case Family::kHuber:
      slopes = (predictors - targets).cwiseMax(-delta).cwiseMin(delta);
      curvatures = (slopes.array().abs() < delta).cast<double>();
      return;
    case Family::kBinomial:
      break;
  }
  slopes = Exp(Margins(targets, predictors));
  curvatures = (1 + slopes.array()).inverse();
  slopes.array() *= curvatures.array();
  curvatures.array() *= slopes.array();
  slopes.array() *= 1 - 2 * targets.array();
}

}  // namespace bezmap
