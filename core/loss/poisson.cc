#include <cmath>

#include "core/loss/family.h"

namespace bezmap {
namespace {

// A row's loss is exp(e) - y e + log(y!), for its count y and its log mean e.
class Poisson final : public Family {
 public:
  Poisson() : Family({.name = "poisson", .link = Link::kLog}) {}

  const char* FaultOfTarget(int /*index*/, double target) const override {
    return target < 0 ? "a poisson target cannot be negative" : nullptr;
  }

  std::vector<Outcome> NeededOutcomes() const override {
    return {
        {"the target is above zero", [](double target) { return target > 0; }}};
  }

  Vector Means(const VectorView& predictors) const override {
    return Exp(predictors);
  }

  double Value(const VectorView& targets, const VectorView& weights,
               const VectorView& predictors) const override {
    return weights.dot(Exp(predictors) - targets.cwiseProduct(predictors));
  }

  double Constant(const VectorView& targets,
                  const VectorView& weights) const override {
    return weights.dot(targets.unaryExpr([](double count) {
      int sign = 0;
      return lgamma_r(count + 1, &sign);
    }));
  }

  double LeastValue(const VectorView& targets,
                    const VectorView& weights) const override {
    return Value(targets, weights, Log(targets));
  }

  void Differentiate(const VectorView& targets, const VectorView& weights,
                     const VectorView& predictors, Vector& gradient,
                     Vector& curvatures) const override {
    const Vector means = Exp(predictors);
    gradient = weights.cwiseProduct(means - targets);
    curvatures = weights.cwiseProduct(means);
  }
};

}  // namespace

std::shared_ptr<const Family> MakePoisson() {
  return std::make_shared<Poisson>();
}

}  // namespace bezmap
