#include <cmath>
#include <numbers>

#include "core/loss/family.h"

namespace bezmap {
namespace {

// The threshold that is 95% efficient on normal noise.
constexpr double kSigmas = 1.345;

// A row's loss is r^2 / 2 for a residual r up to delta, and linear beyond
// (Huber 1964, "Robust estimation of a location parameter").
class Huber final : public Family {
 public:
  explicit Huber(double delta = kSigmas)
      : Family({.name = "huber",
                .link = Link::kIdentity,
                .smooth = false,
                .has_dispersion = true,
                .threshold_sigmas = kSigmas}),
        delta_(delta) {}

  std::shared_ptr<const Family> WithThreshold(double threshold) const override {
    return std::make_shared<Huber>(threshold);
  }

  double Value(const VectorView& targets, const VectorView& weights,
               const VectorView& predictors) const override {
    const auto size = (predictors - targets).array().abs();
    return weights.dot(
        (size.min(delta_) * (size - size.min(delta_) / 2)).matrix());
  }

  void Differentiate(const VectorView& targets, const VectorView& weights,
                     const VectorView& predictors, Vector& gradient,
                     Vector& curvatures) const override {
    gradient = (predictors - targets).cwiseMax(-delta_).cwiseMin(delta_);
    curvatures = (gradient.array().abs() < delta_).select(weights, 0);
    gradient.array() *= weights.array();
  }

  double StepLimit() const override { return delta_; }

  // The density is exp(-loss / sigma^2) up to a factor, for the sigma that
  // delta stands for.
  double MinusTwoLogLikelihood(double /*loss*/, double /*least_loss*/,
                               double deviance) const override {
    const double sigma = delta_ / kSigmas;
    const double area = std::sqrt(2 * std::numbers::pi) *
                            std::erf(kSigmas / std::numbers::sqrt2) +
                        2 * std::exp(-kSigmas * kSigmas / 2) / kSigmas;
    return deviance / (sigma * sigma) + 2 * std::log(sigma * area);
  }

 private:
  double delta_;
};

}  // namespace

std::shared_ptr<const Family> MakeHuber() { return std::make_shared<Huber>(); }

}  // namespace bezmap
