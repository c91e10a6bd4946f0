#ifndef BEZMAP_CORE_MAP_FIT_FIT_H_
#define BEZMAP_CORE_MAP_FIT_FIT_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/map/fit/miss.h"
#include "core/map/fit/observations.h"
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
  // miss each sample between the nodes, had it not been fitted to it. For one
  // simplex the second is of every sample, and undefined for one that it needs.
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

// Fits quadratics on `mesh` by least squares to at least one sample. It is in
// mesh_map.cc.
MapFit FitMeshMap(std::shared_ptr<const Problem> problem, const Chart& chart,
                  std::shared_ptr<const Mesh> mesh, const Samples& samples,
                  const MapOptions& options, const Coding& coding = {});

// Fits one simplex, and fails as FitSimplex does. It and the next are in
// simplex_map.cc.
absl::StatusOr<MapFit> FitSimplexMap(std::shared_ptr<const Problem> problem,
                                     const Chart& chart, const Samples& samples,
                                     const MapOptions& options,
                                     const Coding& coding = {});

// Gives such a fit an error for each weight, from `squares`, the squared errors
// of its sample_misses. As in error_field.h. It has none if they are unknown.
void AddErrorField(const Vector& squares, const FitOptions& options,
                   int level_degree, MapFit& fit);

// What both kinds share: a fit without control points,
MapFit StartFit(std::shared_ptr<const Problem> problem, const Chart& chart,
                const Samples& samples, BernsteinBasis basis, Channels channels,
                Scaling scaling);
// the vertex that a sample was asked for at, where a map must pass through it,
std::optional<int> SolvedVertex(const Problem& problem, const Sample& sample);
// and the record of those in a map that does.
void NoteVertices(const Samples& samples, Map& map);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_FIT_FIT_H_
