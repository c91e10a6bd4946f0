#ifndef BEZMAP_CORE_SOLVER_QUADRATIC_H_
#define BEZMAP_CORE_SOLVER_QUADRATIC_H_

#include "core/base/matrix.h"
#include "core/loss/hessian.h"
#include "core/penalty/regularizer.h"
#include "core/solver/summary.h"

namespace bezmap {

// The problem of minimizing q + S + P, where q is a loss's quadratic model.
struct Quadratic {
  Hessian& hessian;
  const Regularizer& regularizer;
  double step;   // The inverse of the loss's typical curvature.
  double bound;  // The KKT residual that is small enough.
  SolveSummary& summary;

  // The Hessian of q + S, times a vector.
  Vector Times(const Vector& vector) const {
    Vector product = hessian.ProductEntries(hessian.ImageOf(vector));
    regularizer.AddSmoothGradient(1, vector, product);
    return product;
  }
};

// A point of such a problem.
struct QuadraticPoint {
  Vector beta;
  Vector gradient;  // Of q + S.
};

// Coordinate descent, for a regularizer with no chain, for as long as it is
// likely to be quicker than Newton's method. True if it reaches the minimum.
bool DescendCoordinates(const Quadratic& problem, QuadraticPoint& point);

// An active-set method, for a regularizer that IsSeparable. It always descends,
// so it suits nearly singular problems. True if it reaches the minimum.
bool UpdateActiveSet(const Quadratic& problem, QuadraticPoint& point);

// Coordinate descent finds the support and Newton's method finishes on it.
// Where that stalls, as on nearly singular problems, proximal steps solved by
// semismooth Newton take over (Li, Sun and Toh 2018, "A highly efficient
// semismooth Newton augmented Lagrangian method for solving Lasso problems").
// The work is bounded, so the caller must check the result.
Vector MinimizeQuadratic(const Quadratic& problem, QuadraticPoint start);

}  // namespace bezmap

#endif  // BEZMAP_CORE_SOLVER_QUADRATIC_H_
