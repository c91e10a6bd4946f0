#ifndef BEZMAP_CORE_MAP_FIT_SUBDIVISION_H_
#define BEZMAP_CORE_MAP_FIT_SUBDIVISION_H_

#include <memory>

#include "core/base/matrix.h"
#include "core/map/chart.h"
#include "core/map/mesh.h"

namespace bezmap {

struct Subdivision {
  std::shared_ptr<const Mesh> mesh;  // Null if the samples are too few for one.
  // The mean squared error on samples that had no part in choosing the mesh or
  // in fitting it, by five-fold cross-validation.
  double held_out_square = kInfinity;
};

// Refines a mesh of quadratics where they miss the samples, for as long as that
// predicts better. Row i of `values` belongs to row i of `weights`.
Subdivision Subdivide(const Chart& chart, const Matrix& weights,
                      const Matrix& values);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_FIT_SUBDIVISION_H_
