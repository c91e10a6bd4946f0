#include <cmath>
#include <numbers>

#include "core/loss/family.h"

namespace bezmap {
namespace {

// A row's loss is (e - y)^2 / 2, for its target y and its linear predictor e.
// With several targets it is their sum.
class Gaussian final : public Family {
 public:
  explicit Gaussian(int responses)
      : Family({.name = "gaussian",
                .link = Link::kIdentity,
                .least_squares = true,
                .has_dispersion = true,
                .targets = responses,
                .predictors = responses}) {}

  double Value(const VectorView& targets, const VectorView& weights,
               const VectorView& predictors) const override {
    return weights.dot((predictors - targets)
                           .cwiseAbs2()
                           .reshaped(weights.size(), traits().targets)
                           .rowwise()
                           .sum()) /
           2;
  }

  void Differentiate(const VectorView& targets, const VectorView& weights,
                     const VectorView& predictors, Vector& gradient,
                     Vector& curvatures) const override {
    curvatures = weights.replicate(traits().targets, 1);
    gradient = curvatures.cwiseProduct(predictors - targets);
  }

  double StepLimit() const override { return kInfinity; }

  // At the most likely variance, which the targets share.
  double MinusTwoLogLikelihood(double /*loss*/, double /*least_loss*/,
                               double deviance) const override {
    const int count = traits().targets;
    return count * (std::log(2 * std::numbers::pi * deviance / count) + 1);
  }
};

}  // namespace

std::shared_ptr<const Family> MakeGaussian(int responses) {
  return std::make_shared<Gaussian>(responses);
}

}  // namespace bezmap
