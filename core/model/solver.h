#ifndef BEZMAP_CORE_MODEL_SOLVER_H_
#define BEZMAP_CORE_MODEL_SOLVER_H_

#include "absl/status/statusor.h"
#include "core/base/matrix.h"
#include "core/model/loss.h"
#include "core/model/regularizer.h"

namespace bezmap {

struct Solution {
  Vector beta;
  Vector gradient;      // Of the loss alone.
  double residual = 0;  // The norm of a subgradient of the whole objective.
};

// Minimizes loss + regularizer from `start`, on a growing working set. It stops
// once the KKT residual over all features proves a relative error below 1e-7,
// or is below 1e-10 times `gradient_scale`, the norm of the gradient at zero.
// That rule holds on every face of the simplex.
//
// Internal: the residual did not get there.
absl::StatusOr<Solution> Minimize(const Loss& loss,
                                  const Regularizer& regularizer, Vector start,
                                  double gradient_scale);

// The effective degrees of freedom of the minimum `beta`, without intercept.
double EffectiveFreedom(const Loss& loss, const Regularizer& regularizer,
                        const Vector& beta);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_SOLVER_H_
