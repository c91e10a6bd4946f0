#include "core/loss/family.h"

#include <cmath>
#include <limits>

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

// Finite at zero, so that 0 log 0 is 0.
Vector Log(const Vector& values) {
  return values.cwiseMax(std::numeric_limits<double>::min()).array().log();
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
  Vector values = Exp(-predictors.cwiseAbs());
  kernels::Log1p(values.data(), values.size());
  return values + (predictors.cwiseMax(0) - targets.cwiseProduct(predictors));
}

Vector RowLoss::LeastValues(const VectorView& targets) const {
  if (HasIdentityLink(family)) return Vector::Zero(targets.size());
  if (HasLogLink(family)) return Values(targets, Log(targets));
  const Vector failures = 1 - targets.array();
  return -targets.cwiseProduct(Log(targets)) -
         failures.cwiseProduct(Log(failures));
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
  // p - y is (1 - y) p - y (1 - p), which stays accurate as p nears 0 or 1.
  const Vector odds = Exp(predictors);
  curvatures = (1 + odds.array()).inverse();
  slopes = ((1 - targets.array()) * odds.array() - targets.array()) *
           curvatures.array();
  curvatures.array() *= odds.array() * curvatures.array();
}

}  // namespace bezmap
