#ifndef BEZMAP_CORE_MAP_ONE_SIMPLEX_H_
#define BEZMAP_CORE_MAP_ONE_SIMPLEX_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/bezier/faces.h"
#include "core/map/map.h"

namespace bezmap {

struct OneSimplex {
  // Over the weights of the face. Its outputs are the solution's entries in the
  // user's units, after the intercept if the map has one.
  BezierSimplex simplex;
  // Its root mean square distance from the map, relative to the map's
  // solutions.
  double error = 0;
  // The map's own on the face, likewise. Undefined if the map does not know.
  double map_error = kUndefined;
  // Both together at each weight, as in error_field.h, if they are known.
  std::optional<BezierSimplex> error_field;
};

// A map on one face (the whole simplex, if empty) as a plain Bezier simplex.
// With a `degree` it is the least-squares one of that degree. Without, it is
// the map itself: FailedPrecondition unless that is one polynomial in the
// weights.
absl::StatusOr<OneSimplex> ToOneSimplex(const Map& map, Face face,
                                        std::optional<int> degree);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_ONE_SIMPLEX_H_
