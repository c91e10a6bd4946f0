#ifndef BEZMAP_CORE_LOSS_FAMILY_H_
#define BEZMAP_CORE_LOSS_FAMILY_H_

#include <array>

#include "core/base/matrix.h"

namespace bezmap {

// A row's loss, for its target y and its linear predictor e.
enum class Family {
  kGaussian,  // (e - y)^2 / 2
  kBinomial,  // log(1 + exp(e)) - y e, for y from 0 to 1
  kPoisson,   // exp(e) - y e + log(y!)
  kGamma,     // y exp(-e) + e
  kHuber,     // As kGaussian while |e - y| <= delta, and linear beyond.
};

// Huber's delta, in standard deviations: 95% efficiency on normal noise.
inline constexpr double kHuberSigmas = 1.345;

// Whether the predictor is in the target's own units, which may be scaled.
inline bool HasIdentityLink(Family family) {
  return family == Family::kGaussian || family == Family::kHuber;
}

inline bool HasLogLink(Family family) {
  return family == Family::kPoisson || family == Family::kGamma;
}

// The expected targets, or probabilities, for these predictors.
Vector ExpectedTargets(Family family, const VectorView& predictors);

// A family's loss on each of many rows. All results are finite.
struct RowLoss {
  Family family = Family::kGaussian;
  double delta = 0;  // For kHuber.

  // Without the Poisson term that depends on y alone.
  Vector Values(const VectorView& targets, const VectorView& predictors) const;
  // The least that Values can be.
  Vector LeastValues(const VectorView& targets) const;
  // The first two derivatives in the predictor.
  void Differentiate(const VectorView& targets, const VectorView& predictors,
                     Vector& slopes, Vector& curvatures) const;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_FAMILY_H_
