#ifndef BEZMAP_CORE_BEZIER_SIMPLEX_H_
#define BEZMAP_CORE_BEZIER_SIMPLEX_H_

#include <span>

#include "core/base/matrix.h"
#include "core/bezier/basis.h"

namespace bezmap {

// b(t) = sum_d B_d(t) p_d, where p_d is a row of `control_points`, in the
// basis's order.
struct BezierSimplex {
  BernsteinBasis basis;
  Matrix control_points;
};

// Writes b at each row of `points` (n x vertices) to the same row of `values`,
// on all cores.
void Evaluate(const BezierSimplex& simplex, const MatrixView& points,
              Eigen::Ref<Matrix> values);

// Like Evaluate, on this thread, for simplices that share control points.
// Point i lies in the simplex whose control points are the rows numbered
// nets[i][0], nets[i][1], ...; with no `nets`, all lie in the one simplex made
// of every row.
void EvaluatePatches(const BernsteinBasis& basis, const Matrix& control_points,
                     const MatrixView& points, std::span<const int* const> nets,
                     Eigen::Ref<Matrix> values);

// The same polynomial in the basis one degree up, which must be within the
// limits of BernsteinBasis.
BezierSimplex Elevate(const BezierSimplex& simplex);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BEZIER_SIMPLEX_H_
