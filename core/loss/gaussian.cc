#include <cmath>
#include <numbers>

#include "core/loss/family.h"

namespace bezmap {
namespace {

// A row's loss is (e - y)^2 / 2, for its target y and its linear predictor e.
class Gaussian final : public Family {
 public:
  Gaussian()
      : Family({.name = "gaussian",
                .link = Link::kIdentity,
                .least_squares = true,
                .has_dispersion = true}) {}

  double Value(const VectorView& targets, const VectorView& weights,
               const VectorView& predictors) const override {
    return weights.dot((predictors - targets).cwiseAbs2()) / 2;
  }

  void Differentiate(const VectorView& targets, const VectorView& weights,
                     const VectorView& predictors, Vector& gradient,
                     Vector& curvatures) const override {
    gradient = weights.cwiseProduct(predictors - targets);
    curvatures = weights;
  }

  double StepLimit() const override { return kInfinity; }

  // At the most likely variance.
  double MinusTwoLogLikelihood(double /*loss*/, double /*least_loss*/,
                               double deviance) const override {
    return std::log(2 * std::numbers::pi * deviance) + 1;
  }
};

}  // namespace

std::shared_ptr<const Family> MakeGaussian() {
  return std::make_shared<Gaussian>();
}

}  // namespace bezmap
