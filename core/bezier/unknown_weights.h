#ifndef BEZMAP_CORE_BEZIER_UNKNOWN_WEIGHTS_H_
#define BEZMAP_CORE_BEZIER_UNKNOWN_WEIGHTS_H_

#include "absl/status/statusor.h"
#include "core/bezier/fit.h"

namespace bezmap {

struct CloudFit {
  BezierSimplex simplex;
  // The mean squared distance to the simplex from a point that was left out of
  // the fit, by five-fold cross-validation, with outputs times their
  // importance.
  double held_out_square = kInfinity;
};

// Fits a Bezier simplex to the rows of `values`, whose weights are unknown, by
// alternately projecting them onto it and refitting (Kobayashi et al. 2019,
// "Bezier simplex fitting"). Distances are between outputs multiplied by
// `importance`. The result is a local minimum.
//
// With as many outputs as vertices, the values are taken for a Pareto front of
// objectives to minimize, and vertex m is where output m is least. The
// inductive skeleton needs that: it fits each face to the points that are not
// dominated in the face's own objectives.
absl::StatusOr<CloudFit> FitCloud(const MatrixView& values, int vertices,
                                  const FitOptions& options,
                                  const Vector& importance);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BEZIER_UNKNOWN_WEIGHTS_H_
