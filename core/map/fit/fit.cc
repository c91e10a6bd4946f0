#include "core/map/fit/fit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/bezier/fit.h"
#include "core/map/fit/mesh_fit.h"
#include "core/map/fit/observations.h"

namespace bezmap {
namespace {

MapFit StartFit(std::shared_ptr<const Problem> problem, const Chart& chart,
                const Samples& samples, BezierSimplex net, Channels channels,
                Scaling scaling) {
  Vector importance = OutputImportance(*problem, samples, scaling);
  MapFit fit{{std::move(problem), chart, nullptr, std::move(net), channels, {}},
             std::move(importance)};
  for (const auto& sample : samples) {
    fit.sample_square +=
        sample->solution.cwiseProduct(fit.importance).squaredNorm() /
        static_cast<double>(samples.size());
  }
  return fit;
}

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
  ParallelFor(
      values.rows(), SliceRows(*map.problem), [&](Index begin, Index end) {
        SolutionDecoder decoder(*map.problem, map.channels.thresholded);
        for (auto node = static_cast<int>(begin); node < end; ++node) {
          Miss& miss = fit.node_misses[node];
          miss.weight = map.chart.WeightOf(map.mesh->nodes()[node].point);
          Vector fitted = values.row(node);
          Vector coarser =
              CoarserValue(*map.mesh, node).Of(values, values.cols());
          decoder.Decode(miss.weight, fitted.head(outputs));
          decoder.Decode(miss.weight, coarser.head(outputs));
          miss.square = (coarser - fitted)
                            .head(outputs)
                            .cwiseProduct(fit.importance)
                            .squaredNorm();
          miss.truth_square =
              fitted.head(outputs).cwiseProduct(fit.importance).squaredNorm();
          if (!map.channels.validation) continue;
          miss.figures = DecodeValidation(map, fitted.tail(2));
          if (validated[node])
            miss.validation =
                std::abs(DecodeValidation(map, coarser.tail(2)).mean -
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

void SplitOffSolution(Index outputs, Observations& observations) {
  Observations::Block& first = observations.blocks[0];
  if (first.values.cols() == outputs) return;
  Observations::Block rest{
      outputs, first.samples,
      first.values.rightCols(first.values.cols() - outputs)};
  first.values = first.values.leftCols(outputs).eval();
  observations.blocks.push_back(std::move(rest));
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
                  const MapOptions& options) {
  Observations observations = Observe(*problem, samples, 1);
  const Index width = ChannelLayout(*problem, observations.channels).width;
  MapFit fit =
      StartFit(std::move(problem), chart, samples,
               {BernsteinBasis::Create(mesh->dimension() + 1, 2).value(), {}},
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
    const Matrix observed = std::move(block.values);
    FitNodeValues(grid, own, observed,
                  values.middleCols(block.first_column, observed.cols()));
  }
  AddNodeMisses(values, samples, fit);
  fit.unsolved_cells = FindUnsolvedCells(grid, samples);
  ToControlPoints(grid, values);
  fit.map.net.control_points = std::move(values);
  AddSampleMisses(samples, sites, fit);
  return fit;
}

absl::StatusOr<MapFit> FitSimplexMap(std::shared_ptr<const Problem> problem,
                                     const Chart& chart, const Samples& samples,
                                     const MapOptions& options) {
  const Index vertices = problem->objectives();
  if (std::ssize(samples) < vertices) {
    return NotReady("a map needs at least ", vertices, " samples, and has ",
                    samples.size());
  }
  Observations observations = Observe(*problem, samples, vertices);
  // Initial control points are for the solution's entries alone.
  if (options.fit.initial.size() > 0)
    SplitOffSolution(problem->outputs(), observations);
  const Index width = ChannelLayout(*problem, observations.channels).width;
  const Index outputs = problem->outputs();
  MapFit fit = StartFit(
      std::move(problem), chart, samples,
      {BernsteinBasis::Create(static_cast<int>(vertices), 1).value(), {}},
      observations.channels, options.scaling);
  Matrix points(samples.size(), vertices);
  for (Index i = 0; i < points.rows(); ++i) {
    fit.map.chart.InOneSimplex(samples[i]->task.weight, points.row(i));
  }

  // The solution picks the degree. Channels that only some samples have may
  // support less, and are raised to it.
  const Matrix& first = observations.blocks[0].values;
  Vector importance = Vector::Zero(first.cols());
  importance.head(outputs) = fit.importance;
  BEZMAP_ASSIGN_OR_RETURN(const SimplexFit main,
                          FitSimplex(points, first, options.fit, importance));
  const int degree = main.simplex.basis.degree();
  fit.held_out_square =
      main.held_out_squares.head(outputs).dot(fit.importance.cwiseAbs2());
  fit.map.net = {main.simplex.basis, Matrix(main.simplex.basis.size(), width)};
  fit.map.net.control_points.leftCols(first.cols()) =
      main.simplex.control_points;
  for (const Observations::Block& block :
       std::span(observations.blocks).subspan(1)) {
    const Matrix own = points(block.samples, Eigen::all);
    absl::StatusOr<SimplexFit> part =
        FitSimplex(own, block.values, {.max_degree = degree});
    if (!part.ok() || degree == 0)
      part = FitSimplex(own, block.values, {.degree = 0});
    BEZMAP_RETURN_IF_ERROR(part.status());
    BezierSimplex& simplex = part->simplex;
    while (simplex.basis.degree() < degree) simplex = Elevate(simplex);
    fit.map.net.control_points.middleCols(
        block.first_column, block.values.cols()) = simplex.control_points;
  }
  return fit;
}

}  // namespace bezmap
