#include "core/plan/error_estimate.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace bezmap {
namespace {

constexpr double kImagined = 0.5;

// Part of a probe for each cell, unless the draw cannot reach it.
std::vector<double> ImagineProbes(const Map& map, Draw draw,
                                  const std::vector<double>& counts) {
  const Mesh& mesh = *map.mesh;
  std::vector<double> imagined(counts.size(), kImagined);
  const auto is_below = [&](int node) {
    return IsBelowTuningRange(*map.problem,
                              map.chart.WeightOf(mesh.nodes()[node].point));
  };
  for (size_t c = 0; draw == Draw::kTuning && c < counts.size(); ++c) {
    const auto vertices =
        std::span(mesh.cells()[c].vertices).first(mesh.dimension() + 1);
    if (counts[c] == 0 && std::ranges::all_of(vertices, is_below))
      imagined[c] = 0;
  }
  return imagined;
}

// Each cell's probability. A cell shares its own between its children as the
// probes do, real and imagined, so that chance leaves none with zero.
std::vector<double> CellMasses(const Map& map, const Pool& probes) {
  const double total =
      probes.share * static_cast<double>(probes.weights.rows());
  if (!map.mesh) return {total};
  const std::vector<Mesh::Cell>& cells = map.mesh->cells();
  std::vector<double> counts(cells.size());
  for (const int cell : LocateWeights(map, probes.weights)) ++counts[cell];
  for (Index c = std::ssize(cells) - 1; c >= 0; --c) {
    if (cells[c].parent >= 0) counts[cells[c].parent] += counts[c];
  }
  const std::vector<double> imagined = ImagineProbes(map, probes.draw, counts);
  std::vector<double> masses(cells.size());
  for (size_t c = 0; c < cells.size(); ++c) {
    const int parent = cells[c].parent;
    masses[c] =
        (counts[c] + imagined[c]) *
        (parent < 0 ? probes.share
                    : masses[parent] / (counts[parent] + 2 * kImagined));
  }
  return masses;
}

}  // namespace

ErrorEstimate EstimateError(const MapFit& fit, const Pool& probes,
                            Index stride) {
  const Index count = probes.weights.rows();
  const Matrix weights =
      probes.weights(Eigen::seq(0, count - 1, stride), Eigen::all);
  Vector squares(weights.rows());
  ForEachSolution(fit.map, weights, [&](Index row, const VectorView& solution) {
    squares[row] = solution.cwiseProduct(fit.importance).squaredNorm();
  });
  ErrorEstimate estimate{
      count == 0 ? 0
                 : squares.mean() * static_cast<double>(count) * probes.share,
      CellMasses(fit.map, probes)};
  for (size_t c = 0; c < estimate.parts.size(); ++c) {
    const bool counts = estimate.mean_square > 0 &&
                        (!fit.map.mesh || fit.map.mesh->cells()[c].is_leaf());
    estimate.parts[c] *=
        counts ? fit.cell_squares[c] / estimate.mean_square : 0;
    estimate.total += estimate.parts[c];
  }
  return estimate;
}

}  // namespace bezmap
