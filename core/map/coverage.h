#ifndef BEZMAP_CORE_MAP_COVERAGE_H_
#define BEZMAP_CORE_MAP_COVERAGE_H_

#include "core/base/matrix.h"

namespace bezmap {

// Where a map has samples. Its held-out error says nothing about other places.
struct Coverage {
  // Samples' weights or, if `scales` is set, their solutions times those.
  // Empty for a map whose error was audited over all weights.
  Matrix sites;
  Vector scales;
  double reach = 0;  // Beyond this from every site is far.

  bool IsFar(const VectorView& weight, const VectorView& solution) const;
};

// The coverage of these places, thinned to a few thousand. The reach is a few
// times the gap that nearly all of them have to their nearest neighbour.
Coverage Cover(const Matrix& places);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_COVERAGE_H_
