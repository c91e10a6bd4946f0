#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/bezier/fit.h"
#include "core/map/coder.h"
#include "core/map/fit/fit.h"
#include "core/map/fit/mesh_fit.h"
#include "core/map/fit/observations.h"
#include "core/map/rounding.h"

namespace bezmap {
namespace {

// Fits the columns of one block, packed or not. The map gets values at its
// nodes, which are not yet control points.
void FitBlock(const Observations::Block& block, const Samples& samples,
              const std::vector<NodeCombination>& sites, Map& map) {
  const Index packed = block.first_column == 0 ? map.packed.cols() : 0;
  auto columns = map.net.control_points.middleCols(
      block.first_column + packed - map.packed.cols(), block.width - packed);
  FitNodeValues(
      *map.mesh, sites, 2 * SliceRows(*map.problem),
      [&](Index begin, Index count) -> Matrix {
        const Matrix rows = block.encode(begin, count);
        for (Index i = 0; packed > 0 && i < count; ++i)
          map.packed.Write(begin + i, 0, rows.row(i).head(packed));
        return rows.rightCols(columns.cols());
      },
      columns);
  if (packed > 0) FitNodeValues(*map.mesh, sites, map.packed);
  // Only a problem without a loss has such vertices, and it is never packed.
  for (Index row = 0; const int i : block.samples) {
    if (SolvedVertex(*map.problem, *samples[i]))
      columns.row(samples[i]->task.index) = block.encode(row, 1);
    ++row;
  }
}

// Every column of a combination of the map's nodes.
Vector Combine(const Map& map, const NodeCombination& combination) {
  Vector values(map.packed.cols() + map.net.control_points.cols());
  values.head(map.packed.cols()) = combination.Of(map.packed);
  values.tail(map.net.control_points.cols()) =
      combination.Of(map.net.control_points);
  return values;
}

// The map must still have the fitted value at each node.
void AddNodeMisses(const Samples& samples, MapFit& fit) {
  const Map& map = fit.map;
  const Index outputs = map.problem->outputs();
  const Index nodes = std::ssize(map.mesh->nodes());
  std::vector<bool> validated(nodes);
  for (const auto& sample : samples) {
    if (sample->task.role == Role::kNode && sample->fold_losses.size() > 0)
      validated[sample->task.index] = true;
  }
  fit.node_misses.resize(nodes);
  ParallelFor(nodes, SliceRows(map), [&](Index begin, Index end) {
    Coder coder(*map.problem, map.channels);
    for (auto node = static_cast<int>(begin); node < end; ++node) {
      Miss& miss = fit.node_misses[node];
      miss.weight = map.chart.WeightOf(map.mesh->nodes()[node].point);
      Vector fitted = Combine(map, {{node}, {1}});
      Vector coarser = Combine(map, CoarserValue(*map.mesh, node));
      coder.Decode(miss.weight, fitted);
      coder.Decode(miss.weight, coarser);
      miss.square = (coarser - fitted)
                        .head(outputs)
                        .cwiseProduct(fit.importance)
                        .squaredNorm();
      miss.truth_square =
          fitted.head(outputs).cwiseProduct(fit.importance).squaredNorm();
      if (!map.channels.validation) continue;
      miss.figures = DecodeValidation(map, fitted.tail(2));
      if (validated[node])
        miss.validation = std::abs(DecodeValidation(map, coarser.tail(2)).mean -
                                   miss.figures.mean);
    }
  });
}

void AddSampleMisses(const Samples& samples,
                     const std::vector<NodeCombination>& sites, MapFit& fit) {
  double unrequested_sum = 0;
  int unrequested = 0;
  fit.sample_misses =
      MissesOf(fit.map, fit.importance, Filter(samples, [](const Task& task) {
                 return task.role != Role::kNode;
               }));
  auto next = fit.sample_misses.begin();
  for (size_t i = 0; i < samples.size(); ++i) {
    const Role role = samples[i]->task.role;
    if (role == Role::kNode) continue;
    // The fit has moved toward the sample by about this factor.
    double pull = 1;
    for (const double factor : sites[i].factors) pull += factor * factor;
    Miss& miss = *next++;
    miss.square *= pull * pull;
    miss.validation *= pull;
    if (role != Role::kUnrequested) continue;
    unrequested_sum += miss.square;
    ++unrequested;
  }
  if (unrequested_sum > 0)
    fit.unrequested_error =
        std::sqrt(unrequested_sum / unrequested / fit.sample_square);
}

std::vector<int> FindUnsolvedCells(const Mesh& mesh, const Samples& samples) {
  std::vector<bool> solved(mesh.nodes().size());
  for (const auto& sample : samples) {
    if (sample->task.role == Role::kNode) solved[sample->task.index] = true;
  }
  std::vector<int> unsolved;
  for (int c = 0; c < std::ssize(mesh.cells()); ++c) {
    const Mesh::Cell& cell = mesh.cells()[c];
    if (cell.is_leaf() &&
        !std::all_of(cell.nodes.begin(),
                     cell.nodes.begin() + mesh.nodes_per_cell(),
                     [&](int node) { return solved[node]; })) {
      unsolved.push_back(c);
    }
  }
  return unsolved;
}

}  // namespace

MapFit FitMeshMap(std::shared_ptr<const Problem> problem, const Chart& chart,
                  std::shared_ptr<const Mesh> mesh, const Samples& samples,
                  const MapOptions& options, const Coding& coding) {
  const Observations observations = LayOut(*problem, samples, 1, coding);
  const Index width = ChannelLayout(*problem, observations.channels).width;
  MapFit fit =
      StartFit(std::move(problem), chart, samples,
               BernsteinBasis::Create(mesh->dimension() + 1, 2).value(),
               observations.channels, options.scaling);
  Map& map = fit.map;
  map.mesh = std::move(mesh);
  const Mesh& grid = *map.mesh;
  const Index nodes = std::ssize(grid.nodes());
  map.kept_bits = coding.kept_bits;
  if (map.kept_bits > 0)
    map.packed =
        PackedMatrix(std::max(nodes, std::ssize(samples)),
                     map.problem->outputs(), map.kept_bits + kGuardBits);
  map.net.control_points.resize(nodes, width - map.packed.cols());

  std::vector<NodeCombination> sites;
  sites.reserve(samples.size());
  for (const auto& sample : samples) {
    const Task& task = sample->task;
    sites.push_back(task.role == Role::kNode
                        ? NodeCombination{{task.index}, {1}}
                        : ValueAt(grid, map.chart.PointOf(task.weight)).second);
  }
  // The first block has every sample.
  FitBlock(observations.blocks[0], samples, sites, map);
  for (const Observations::Block& block :
       std::span(observations.blocks).subspan(1)) {
    std::vector<NodeCombination> own;
    own.reserve(block.samples.size());
    for (const int i : block.samples) own.push_back(sites[i]);
    FitBlock(block, samples, own, map);
  }
  NoteVertices(samples, map);
  AddNodeMisses(samples, fit);
  fit.unsolved_cells = FindUnsolvedCells(grid, samples);
  ToControlPoints(grid, map.net.control_points);
  if (map.kept_bits > 0) {
    ToControlPoints(grid, map.packed);
    RoundEntries(map);
  }
  AddSampleMisses(samples, sites, fit);
  return fit;
}

}  // namespace bezmap
