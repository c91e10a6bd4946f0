#ifndef BEZMAP_CORE_MAP_ERROR_FIELD_H_
#define BEZMAP_CORE_MAP_ERROR_FIELD_H_

#include "absl/status/statusor.h"
#include "core/bezier/fit.h"
#include "core/map/channels.h"

namespace bezmap {

// The error of one simplex, as a function of the place. Its square is
//
//   exp(level) (1 + leverage)^(1 + 1 / degree).
//
// The level is a polynomial that follows the errors seen. The leverage is the
// mean square of fits to random signs, scaled to average 1 over the samples, so
// it grows where a fit extrapolates, and what the fit leaves out grows one
// degree faster. Together they are kErrorColumns outputs.

// `squares` are the errors at `points`, where a fit of `options` was made, or
// NaN where unknown. The level's degree is at most `level_degree`.
absl::StatusOr<BezierSimplex> FitErrorField(const MatrixView& points,
                                            const Vector& squares,
                                            FitOptions options,
                                            int level_degree);

// The error, from the values of those outputs.
double ErrorOfField(const VectorView& values, int degree);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_ERROR_FIELD_H_
