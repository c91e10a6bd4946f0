#ifndef BEZMAP_CORE_MAP_CORRECTION_H_
#define BEZMAP_CORE_MAP_CORRECTION_H_

#include "core/base/matrix.h"
#include "core/penalty/regularizer.h"
#include "core/problem/problem.h"

namespace bezmap {

// A point of a loss, in the solver's units.
struct LossPoint {
  Vector beta;
  Vector gradient;
  Vector intercepts;
  double loss = 0;
};

// What the trapezoid rule gives for the loss at `beta` less that at zero, which
// is exact for a quadratic loss.
inline double Trapezoid(const LossModel& model, const VectorView& beta,
                        const VectorView& gradient) {
  return beta.dot(gradient + model.null_gradient) / 2;
}

// Moves an interpolated point (b, g) to the minimum of
//
//   g' (beta - b) + (beta - b)' H (beta - b) / 2 + regularizer(beta),
//
// where H is the Hessian of the problem's LossModel at that level of the loss.
// So the kinks come from the penalties, and a map need only follow the loss's
// departure from a quadratic. Without a regularizer it moves to zero. False if
// the solve fails.
bool Correct(const Problem& problem, const Regularizer* regularizer,
             LossPoint& point);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_CORRECTION_H_
