#ifndef BEZMAP_CORE_PLAN_ERROR_ESTIMATE_H_
#define BEZMAP_CORE_PLAN_ERROR_ESTIMATE_H_

#include <vector>

#include "core/map/fit/fit.h"
#include "core/problem/draws.h"

namespace bezmap {

// What a fit's own evidence says of its error under one draw. It can miss what
// lies between the samples, so it steers refinement but proves nothing.
struct ErrorEstimate {
  double mean_square = 0;  // Of the solutions.
  // Each leaf's part of the squared relative error; 0 for other cells.
  std::vector<double> parts;
  double total = 0;
};

// `probes` is a large pool from the draw.
// The mean square is taken from every stride-th probe.
ErrorEstimate EstimateError(const MapFit& fit, const Pool& probes,
                            Index stride);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_ERROR_ESTIMATE_H_
