#ifndef BEZMAP_CORE_BEZIER_SIMPLEX_H_
#define BEZMAP_CORE_BEZIER_SIMPLEX_H_

#include <span>
#include <utility>

#include "core/base/matrix.h"
#include "core/bezier/basis.h"
#include "core/bezier/faces.h"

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

Matrix ValuesAt(const BezierSimplex& simplex, const MatrixView& points);

// Like Evaluate, on this thread, for simplices that share control points.
// Point i lies in the simplex whose control points are the rows numbered
// nets[i][0], nets[i][1], ...; with no `nets`, all lie in the one simplex made
// of every row.
void EvaluatePatches(const BernsteinBasis& basis,
                     const MatrixView& control_points, const MatrixView& points,
                     std::span<const int* const> nets,
                     Eigen::Ref<Matrix> values);

// The same polynomial in the basis one degree up, which must be within the
// limits of BernsteinBasis.
BezierSimplex Elevate(const BezierSimplex& simplex);

// The outputs of `left` and then of `right`, at the greater of their degrees.
BezierSimplex Join(BezierSimplex left, BezierSimplex right);

// The simplex on one face, over that face's own coordinates.
BezierSimplex Restrict(const BezierSimplex& simplex, const Face& face);

// Cuts the edge between vertices a and b at (1 - s) e_a + s e_b, by de
// Casteljau's algorithm. That point replaces b in the first part, and a in the
// second.
std::pair<BezierSimplex, BezierSimplex> Split(const BezierSimplex& simplex,
                                              int a, int b, double s);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BEZIER_SIMPLEX_H_
