#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/bezier/fit.h"
#include "core/map/coder.h"
#include "core/map/fit/fit.h"
#include "core/map/fit/mesh_fit.h"
#include "core/map/fit/observations.h"

namespace bezmap {
namespace {

// `values` has the fitted value at each node.
void AddNodeMisses(const Matrix& values, const Samples& samples, MapFit& fit) {
  const Map& map = fit.map;
  const Index outputs = map.problem->outputs();
  std::vector<bool> validated(values.rows());
  for (const auto& sample : samples) {
    if (sample->task.role == Role::kNode && sample->fold_losses.size() > 0)
      validated[sample->task.index] = true;
  }
  fit.node_misses.resize(values.rows());
  ParallelFor(values.rows(), SliceRows(map), [&](Index begin, Index end) {
    Coder coder(*map.problem, map.channels);
    for (auto node = static_cast<int>(begin); node < end; ++node) {
      Miss& miss = fit.node_misses[node];
      miss.weight = map.chart.WeightOf(map.mesh->nodes()[node].point);
      Vector fitted = values.row(node);
      Vector coarser = CoarserValue(*map.mesh, node).Of(values, values.cols());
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
  Observations observations = LayOut(*problem, samples, 1, coding);
  const Index width = ChannelLayout(*problem, observations.channels).width;
  MapFit fit =
      StartFit(std::move(problem), chart, samples,
               BernsteinBasis::Create(mesh->dimension() + 1, 2).value(),
               observations.channels, options.scaling);
  fit.map.mesh = std::move(mesh);
  const Mesh& grid = *fit.map.mesh;

  std::vector<NodeCombination> sites;
  for (const auto& sample : samples) {
    const Task& task = sample->task;
    sites.push_back(
        task.role == Role::kNode
            ? NodeCombination{{task.index}, {1}}
            : ValueAt(grid, fit.map.chart.PointOf(task.weight)).second);
  }
  Matrix values(grid.nodes().size(), width);
  for (Observations::Block& block : observations.blocks) {
    std::vector<NodeCombination> own;
    own.reserve(block.samples.size());
    for (const int i : block.samples) own.push_back(sites[i]);
    auto columns = values.middleCols(block.first_column, block.width);
    FitNodeValues(grid, own, 2 * SliceRows(*fit.map.problem), block.encode,
                  columns);
    for (Index row = 0; const int i : block.samples) {
      if (SolvedVertex(*fit.map.problem, *samples[i]))
        columns.row(samples[i]->task.index) = block.encode(row, 1);
      ++row;
    }
  }
  NoteVertices(samples, fit.map);
  AddNodeMisses(values, samples, fit);
  fit.unsolved_cells = FindUnsolvedCells(grid, samples);
  ToControlPoints(grid, values);
  fit.map.net.control_points = std::move(values);
  AddSampleMisses(samples, sites, fit);
  return fit;
}

}  // namespace bezmap
