#ifndef BEZMAP_CORE_MODEL_QUADRATIC_SOLVER_H_
#define BEZMAP_CORE_MODEL_QUADRATIC_SOLVER_H_

#include "core/base/matrix.h"
#include "core/model/hessian.h"
#include "core/model/regularizer.h"

namespace bezmap {

// When a KKT residual is small enough. The objective is at least as convex as
// its ridge term, so residual / ridge bounds the distance to the minimum.
struct StoppingRule {
  double floor = 0;     // A residual that is always enough.
  double per_norm = 0;  // What is enough for each unit of ||beta||.

  double Bound(const Vector& beta) const {
    return std::max(floor, per_norm * beta.norm());
  }
};

// Minimizes q + P from `beta`, where q is the quadratic with this Hessian and
// with `gradient` at `beta`. Coordinate descent finds the support and Newton's
// method finishes on it. Where that stalls, as on nearly singular problems,
// proximal steps solved by semismooth Newton take over (Li, Sun and Toh 2018,
// "A highly efficient semismooth Newton augmented Lagrangian method for solving
// Lasso problems"). The work is bounded, so the caller must check the result.
Vector MinimizeQuadratic(Hessian& hessian, const Regularizer& regularizer,
                         Vector beta, Vector gradient, StoppingRule rule);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_QUADRATIC_SOLVER_H_
