#include <cmath>

#include "core/base/kernels.h"
#include "core/loss/family.h"

namespace bezmap {
namespace {

// A row's loss is log(1 + exp(e)) - y e, for its share y of successes and its
// log odds e.
class Binomial final : public Family {
 public:
  Binomial()
      : Family(
            {.name = "binomial", .link = Link::kLogit, .has_classes = true}) {}

  const char* FaultOfTarget(int /*index*/, double target) const override {
    return target < 0 || target > 1 ? "a binomial target is from 0 to 1"
                                    : nullptr;
  }

  std::vector<Outcome> NeededOutcomes() const override {
    constexpr const char* kClass = "one of the two classes is";
    return {{kClass, [](double target) { return target < 1; }},
            {kClass, [](double target) { return target > 0; }}};
  }

  Vector Means(const VectorView& predictors) const override {
    return (1 + Exp(-predictors).array()).inverse();
  }

  double Value(const VectorView& targets, const VectorView& weights,
               const VectorView& predictors) const override {
    Vector tails = Exp(-predictors.cwiseAbs());
    kernels::Log1p(tails.data(), tails.size());
    return weights.dot(
        tails + (predictors.cwiseMax(0) - targets.cwiseProduct(predictors)));
  }

  double LeastValue(const VectorView& targets,
                    const VectorView& weights) const override {
    const Vector failures = 1 - targets.array();
    return -weights.dot(targets.cwiseProduct(Log(targets)) +
                        failures.cwiseProduct(Log(failures)));
  }

  // p - y is (1 - y) p - y (1 - p), which stays accurate as p nears 0 or 1.
  void Differentiate(const VectorView& targets, const VectorView& weights,
                     const VectorView& predictors, Vector& gradient,
                     Vector& curvatures) const override {
    const Vector odds = Exp(predictors);
    curvatures = (1 + odds.array()).inverse();
    gradient = ((1 - targets.array()) * odds.array() - targets.array()) *
               curvatures.array() * weights.array();
    curvatures.array() *= odds.array() * curvatures.array() * weights.array();
  }

  double HeldOutValue(const VectorView& targets, const VectorView& weights,
                      const VectorView& predictors) const override {
    const double limit = std::log(1 / kLeastProbability - 1);
    return Value(targets, weights, predictors.cwiseMax(-limit).cwiseMin(limit));
  }
};

}  // namespace

std::shared_ptr<const Family> MakeBinomial() {
  return std::make_shared<Binomial>();
}

}  // namespace bezmap
