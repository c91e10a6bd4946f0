#ifndef BEZMAP_CORE_BEZIER_FIT_H_
#define BEZMAP_CORE_BEZIER_FIT_H_

#include "absl/status/statusor.h"
#include "core/base/matrix.h"
#include "core/bezier/simplex.h"

namespace bezmap {

struct SimplexFit {
  BezierSimplex simplex;
  // For each output, the mean squared error at a sample when it is left out of
  // the fit. Infinite if some sample cannot be left out.
  Vector held_out_squares;
};

// Finds the Bezier simplex b minimizing sum_i ||b(t_i) - x_i||^2, where t_i and
// x_i are row i of `points` (n x vertices, on the simplex) and of `values`.
//
// InvalidArgument: mismatched shapes, or a degree past the basis's limits.
// FailedPrecondition: the samples do not determine every control point.
absl::StatusOr<SimplexFit> FitSimplex(const MatrixView& points,
                                      const MatrixView& values, int degree);

// Fits the degree from 1 to `max_degree` whose leave-one-out error is least,
// with output j's error multiplied by importance[j]. Fails as degree 1 does.
absl::StatusOr<SimplexFit> FitBestDegree(const MatrixView& points,
                                         const MatrixView& values,
                                         const VectorView& importance,
                                         int max_degree);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BEZIER_FIT_H_
