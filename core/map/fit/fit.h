#ifndef BEZMAP_CORE_MAP_FIT_FIT_H_
#define BEZMAP_CORE_MAP_FIT_FIT_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/map/fit/miss.h"
#include "core/map/fit/options.h"
#include "core/map/map.h"
#include "core/problem/sample.h"

namespace bezmap {

// A map without its cell_errors, and the evidence to estimate them from.
// Squared errors are of solutions times `importance`.
struct MapFit {
  Map map;
  Vector importance;
  // On a mesh: how the coarser mesh missed each node, and how the map would
  // miss each sample between the nodes, had it not been fitted to it.
  std::vector<Miss> node_misses;
  std::vector<Miss> sample_misses;
  // For one simplex, the leave-one-out error.
  double held_out_square = 0;
  // Leaves with a node that was never solved.
  std::vector<int> unsolved_cells;
  // The root mean square by which unrequested samples are missed, relative to
  // that of all samples.
  double unrequested_error = 0;
  // The mean squared size of the samples.
  double sample_square = 0;
};

// Fits quadratics on `mesh` by least squares to at least one sample.
MapFit FitMeshMap(std::shared_ptr<const Problem> problem, const Chart& chart,
                  std::shared_ptr<const Mesh> mesh, const Samples& samples,
                  const MapOptions& options);

// Fits one simplex, and fails as FitSimplex does.
absl::StatusOr<MapFit> FitSimplexMap(std::shared_ptr<const Problem> problem,
                                     const Chart& chart, const Samples& samples,
                                     const MapOptions& options);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_FIT_FIT_H_
