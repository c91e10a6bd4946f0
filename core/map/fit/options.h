#ifndef BEZMAP_CORE_MAP_FIT_OPTIONS_H_
#define BEZMAP_CORE_MAP_FIT_OPTIONS_H_

#include "core/bezier/fit.h"

namespace bezmap {

// What each output is divided by wherever outputs are compared: in errors, in
// distances and in the choice of a degree. Control points keep their own units.
enum class Scaling {
  // Nothing for coefficients under a penalty, which share a scale already; the
  // standard deviation if weights are unknown; otherwise the root mean square.
  kDefault,
  kNone,
  kRange,
  kDeviation,
  kQuantiles,  // The range from the 5th to the 95th percentile.
};

// How a map is fitted to its samples.
struct MapOptions {
  FitOptions fit;
  bool one_simplex = false;
  Scaling scaling = Scaling::kDefault;

  // Whether the map may be a mesh.
  bool LeavesShapeOpen() const {
    return !one_simplex && !fit.degree && fit.method == FitMethod::kAllAtOnce &&
           fit.smoothness == 0;
  }
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_FIT_OPTIONS_H_
