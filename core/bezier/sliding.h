#ifndef BEZMAP_CORE_BEZIER_SLIDING_H_
#define BEZMAP_CORE_BEZIER_SLIDING_H_

#include "core/base/matrix.h"
#include "core/bezier/simplex.h"

namespace bezmap {

// The mean squared distance from the simplex to the nearest row of `values`. A
// surface that loops out to pass through its points has a large one.
double Excursion(const BezierSimplex& simplex, const Matrix& values);

// Lowers the sum of squared distances from the rows of `values` to the simplex,
// moving its control points and the points' `weights` together.
//
// Refitting at fixed weights resists any move along the surface, and so crawls.
// This charges such moves only a damping, which falls as steps succeed: it is
// Levenberg-Marquardt with the weights eliminated.
// No step takes the Excursion past `most_excursion`.
void Slide(const Matrix& values, double most_excursion, BezierSimplex& simplex,
           Matrix& weights);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BEZIER_SLIDING_H_
