#include <cmath>
#include <numbers>

#include "core/loss/family.h"

namespace bezmap {
namespace {

// A row's loss is y exp(-e) + e, for its target y and its log mean e.
class Gamma final : public Family {
 public:
  Gamma()
      : Family({.name = "gamma", .link = Link::kLog, .has_dispersion = true}) {}

  const char* FaultOfTarget(int /*index*/, double target) const override {
    return target <= 0 ? "a gamma target must be positive" : nullptr;
  }

  Vector Means(const VectorView& predictors) const override {
    return Exp(predictors);
  }

  double Value(const VectorView& targets, const VectorView& weights,
               const VectorView& predictors) const override {
    return weights.dot(targets.cwiseProduct(Exp(-predictors)) + predictors);
  }

  double LeastValue(const VectorView& targets,
                    const VectorView& weights) const override {
    return Value(targets, weights, Log(targets));
  }

  void Differentiate(const VectorView& targets, const VectorView& weights,
                     const VectorView& predictors, Vector& gradient,
                     Vector& curvatures) const override {
    curvatures = weights.array() * targets.array() * Exp(-predictors).array();
    gradient = weights - curvatures;
  }

  // With the mean deviance as the dispersion.
  double MinusTwoLogLikelihood(double /*loss*/, double least_loss,
                               double deviance) const override {
    // Beyond this the exact terms cancel, and Stirling's formula is as exact.
    constexpr double kLargeShape = 1e6;
    const double shape = 1 / deviance;
    int sign = 0;
    const double norm =
        shape > kLargeShape
            ? std::log(2 * std::numbers::pi * deviance) / 2
            : lgamma_r(shape, &sign) + shape * (1 - std::log(shape));
    return 2 * (norm + least_loss - 1) + 1;
  }
};

}  // namespace

std::shared_ptr<const Family> MakeGamma() { return std::make_shared<Gamma>(); }

}  // namespace bezmap
