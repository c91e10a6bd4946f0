#include "core/map/fit/fit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/status.h"
#include "core/bezier/fit.h"
#include "core/map/fit/mesh_fit.h"
#include "core/map/fit/observations.h"

namespace bezmap {
namespace {

// Empirical: a child's mean squared error, as a share of the squares by which
// its parent missed its new nodes.
constexpr double kChildShare = 0.25;
// Empirical: the least share of its parent's squares that a child keeps. Its
// few new nodes may all have been predicted well by chance.
constexpr double kInheritedShare = 0.06;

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

// Reads error estimates off the fitted values at the nodes.
class CellErrorEstimator {
 public:
  CellErrorEstimator(MapFit& fit, const Matrix& values)
      : fit_(fit),
        mesh_(*fit.map.mesh),
        values_(values),
        outputs_(fit.map.problem->outputs()),
        decoder_(*fit.map.problem, fit.map.channels.thresholded) {}

  void AddSurpluses(const Samples& samples) {
    typical_square_ = TypicalSquare(samples);
    std::vector<double> surpluses(mesh_.nodes().size());
    for (int node = 0; node < std::ssize(surpluses); ++node) {
      const Vector weight = fit_.map.chart.WeightOf(mesh_.nodes()[node].point);
      Vector fitted = values_.row(node).head(outputs_);
      decoder_.Decode(weight, fitted);
      const NodeCombination coarser = CoarserValue(mesh_, node);
      surpluses[node] = std::max(SquaredMiss(weight, coarser, fitted),
                                 ValidationMiss(node, coarser));
    }
    // On a line, one cut does what two do elsewhere.
    const double inherited =
        std::pow(kInheritedShare, mesh_.dimension() == 1 ? 2 : 1);
    for (const Mesh::Cell& cell : mesh_.cells()) {
      const bool root = cell.parent < 0;
      // A child's new nodes are on the edges from its newest vertex.
      const int newest = root ? 0 : mesh_.cells()[cell.parent].tag;
      double sum = 0;
      for (int i = 0; i <= mesh_.dimension(); ++i) {
        if (i != newest) sum += surpluses[mesh_.NodeBetween(cell, i, newest)];
      }
      fit_.cell_squares.push_back(
          std::max(kChildShare * sum / mesh_.dimension(),
                   root ? 0 : inherited * fit_.cell_squares[cell.parent]));
    }
  }

  // `cells` holds each sample's cell, or -1 for one at a node.
  void AddMisses(const Samples& samples,
                 const std::vector<NodeCombination>& sites,
                 const std::vector<int>& cells) {
    std::vector<double> sums(mesh_.cells().size());
    std::vector<int> counts(sums.size());
    double unrequested_sum = 0;
    int unrequested = 0;
    for (size_t i = 0; i < samples.size(); ++i) {
      if (cells[i] < 0) continue;
      const Sample& sample = *samples[i];
      // The fit has moved toward the sample by about this factor.
      double pull = 1;
      for (const double factor : sites[i].factors) pull += factor * factor;
      const double square =
          pull * pull *
          SquaredMiss(sample.task.weight, sites[i], sample.solution);
      sums[cells[i]] += square;
      ++counts[cells[i]];
      if (sample.task.role == Role::kUnrequested) {
        unrequested_sum += square;
        ++unrequested;
      }
    }
    for (size_t cell = 0; cell < sums.size(); ++cell) {
      // The cell's own estimate counts as one more sample.
      double& square = fit_.cell_squares[cell];
      square = std::max(square, (square + sums[cell]) / (counts[cell] + 1));
    }
    if (unrequested_sum > 0) {
      fit_.unrequested_error =
          std::sqrt(unrequested_sum / unrequested / fit_.sample_square);
    }
  }

 private:
  // A few huge solutions, as of a nearly singular problem, do not set it.
  double TypicalSquare(const Samples& samples) const {
    std::vector<double> squares;
    for (const auto& sample : samples) {
      const double square =
          sample->solution.cwiseProduct(fit_.importance).squaredNorm();
      if (square > 0) squares.push_back(square);
    }
    if (squares.empty()) return 0;
    const auto middle = squares.begin() + std::ssize(squares) / 2;
    std::ranges::nth_element(squares, middle);
    return std::min(fit_.sample_square, 2 * *middle);
  }

  double SquaredMiss(const Vector& weight, const NodeCombination& prediction,
                     const Vector& solution) {
    Vector predicted = prediction.Of(values_, outputs_);
    decoder_.Decode(weight, predicted);
    return (predicted - solution).cwiseProduct(fit_.importance).squaredNorm();
  }

  // cv_mean's relative miss, as the miss of a solution that is as bad. It keeps
  // the mesh from staying coarse where only the solution is easy to predict.
  double ValidationMiss(int node, const NodeCombination& prediction) const {
    const Index column =
        ChannelLayout(*fit_.map.problem, fit_.map.channels).validation;
    const bool logarithm = fit_.map.channels.log_validation;
    if (!fit_.map.channels.validation || fit_.map.problem->stepwise_measure ||
        !(logarithm || values_(node, column) > 0))
      return 0;
    double predicted = 0;
    for (size_t i = 0; i < prediction.nodes.size(); ++i) {
      predicted += prediction.factors[i] * values_(prediction.nodes[i], column);
    }
    const double miss = std::min(std::abs(predicted - values_(node, column)) /
                                     (logarithm ? 1 : values_(node, column)),
                                 0.1);
    return miss * miss * typical_square_;
  }

  MapFit& fit_;
  const Mesh& mesh_;
  const Matrix& values_;
  Index outputs_;
  SolutionDecoder decoder_;
  double typical_square_ = 0;
};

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
  std::vector<int> cells;
  for (const auto& sample : samples) {
    if (sample->task.role == Role::kNode) {
      cells.push_back(-1);
      sites.push_back({{sample->task.index}, {1}});
    } else {
      auto [cell, site] =
          ValueAt(grid, fit.map.chart.PointOf(sample->task.weight));
      cells.push_back(cell);
      sites.push_back(std::move(site));
    }
  }
  Matrix values(grid.nodes().size(), width);
  for (Observations::Block& block : observations.blocks) {
    std::vector<NodeCombination> own;
    own.reserve(block.samples.size());
    for (const int i : block.samples) own.push_back(sites[i]);
    const Matrix observed = std::move(block.values);
    values.middleCols(block.first_column, observed.cols()) =
        FitNodeValues(grid, own, observed);
  }
  CellErrorEstimator indicator(fit, values);
  indicator.AddSurpluses(samples);
  indicator.AddMisses(samples, sites, cells);
  fit.unsolved_cells = FindUnsolvedCells(grid, samples);
  ToControlPoints(grid, values);
  fit.map.net.control_points = std::move(values);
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
  fit.cell_squares = {
      main.held_out_squares.head(outputs).dot(fit.importance.cwiseAbs2())};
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
