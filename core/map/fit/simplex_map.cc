#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "core/base/status.h"
#include "core/map/error_field.h"
#include "core/map/fit/fit.h"

namespace bezmap {
namespace {

void SplitOffSolution(Index outputs, Observations& observations) {
  Observations::Block& first = observations.blocks[0];
  if (first.values.cols() == outputs) return;
  Observations::Block rest{
      outputs, first.samples,
      first.values.rightCols(first.values.cols() - outputs)};
  first.values = first.values.leftCols(outputs).eval();
  observations.blocks.push_back(std::move(rest));
}

Matrix PointsOf(const Chart& chart, const auto& items, auto weight_of) {
  Matrix points(items.size(), chart.dimension() + 1);
  for (Index i = 0; i < points.rows(); ++i)
    chart.InOneSimplex(weight_of(items[i]), points.row(i));
  return points;
}

// A regression's error is relative to each solution's own size, so a few huge
// ones must not decide the fit. Those up to the size of the one that predicts
// best count alike.
Vector RelativeWeights(const Problem& problem, const Samples& samples) {
  Vector sizes(samples.size());
  double best = kInfinity;
  double typical = 0;
  for (Index i = 0; const auto& sample : samples) {
    sizes[i++] = sample->ReadSolution().norm();
    const double score = Summarize(problem, sample->fold_losses).mean;
    if (score < best && sizes[i - 1] > 0) {
      best = score;
      typical = sizes[i - 1];
    }
  }
  if (typical == 0) return {};
  return typical * sizes.cwiseMax(typical).cwiseInverse();
}

void PassThroughVertices(const Problem& problem, const Samples& samples,
                         const Observations::Block& block,
                         BezierSimplex& simplex) {
  for (Index row = 0; row < block.values.rows(); ++row) {
    const std::optional<int> vertex =
        SolvedVertex(problem, *samples[block.samples[row]]);
    if (!vertex) continue;
    std::vector<int> index(simplex.basis.vertices());
    index[*vertex] = simplex.basis.degree();
    simplex.control_points.row(simplex.basis.PositionOf(index))
        .segment(block.first_column, block.values.cols()) =
        block.values.row(row);
  }
}

}  // namespace

absl::StatusOr<MapFit> FitSimplexMap(std::shared_ptr<const Problem> problem,
                                     const Chart& chart, const Samples& samples,
                                     const MapOptions& options,
                                     const Coding& coding) {
  const Index vertices = problem->objectives();
  if (std::ssize(samples) < vertices) {
    return NotReady("a map needs at least ", vertices, " samples, and has ",
                    samples.size());
  }
  Observations observations = Observe(*problem, samples, vertices, coding);
  const Index outputs = problem->outputs();
  // Initial control points are for the solution's entries alone, and a model
  // may leave less of those to fit than of the other channels.
  if (options.fit.initial.size() > 0 || coding.objective_model)
    SplitOffSolution(outputs, observations);
  const Vector weights =
      problem->data ? RelativeWeights(*problem, samples) : Vector();
  MapFit fit =
      StartFit(std::move(problem), chart, samples,
               BernsteinBasis::Create(static_cast<int>(vertices), 0).value(),
               observations.channels, options.scaling);
  Map& map = fit.map;
  map.objective_model = coding.objective_model;
  const Matrix points = PointsOf(
      chart, samples,
      [](const auto& sample) -> const Vector& { return sample->task.weight; });

  // The solution picks the degree. Channels that only some samples have may
  // support less.
  const Matrix& first = observations.blocks[0].values;
  Vector importance = Vector::Zero(first.cols());
  importance.head(outputs) =
      coding.objective_model
          ? fit.importance.cwiseProduct(coding.objective_model->scales)
          : fit.importance;
  BEZMAP_ASSIGN_OR_RETURN(
      SimplexFit main,
      FitSimplex(points, first, options.fit, importance, weights));
  const int degree = main.simplex.basis.degree();
  const int most = coding.objective_model ? options.fit.max_degree : degree;
  std::vector<BezierSimplex> parts = {std::move(main.simplex)};
  for (const Observations::Block& block :
       std::span(observations.blocks).subspan(1)) {
    const Matrix own = points(block.samples, Eigen::all);
    absl::StatusOr<SimplexFit> part = FitSimplex(
        own, block.values, {.max_degree = most}, {},
        weights.size() > 0 ? Vector(weights(block.samples)) : Vector());
    if (!part.ok() || degree == 0)
      part = FitSimplex(own, block.values, {.degree = 0});
    BEZMAP_RETURN_IF_ERROR(part.status());
    parts.push_back(std::move(part->simplex));
  }

  // Frozen control points are the user's to set.
  const bool interpolates = degree > 0 && options.fit.frozen.empty();
  map.net.control_points.resize(1, 0);
  for (BezierSimplex& part : parts)
    map.net = Join(std::move(map.net), std::move(part));
  if (interpolates) {
    for (const Observations::Block& block : observations.blocks)
      PassThroughVertices(*map.problem, samples, block, map.net);
    NoteVertices(samples, map);
  }

  fit.sample_misses = MissesOf(map, fit.importance, samples);
  double sum = 0;
  for (Index i = 0; Miss& miss : fit.sample_misses) {
    const bool passed = interpolates && SolvedVertex(*map.problem, *samples[i]);
    const double slack = main.slack[i++];
    miss.square =
        slack > 0 && !passed ? miss.square / (slack * slack) : kUndefined;
    if (!std::isnan(miss.square)) sum += miss.square;
  }
  // The entries of a plain fit are what it is judged by.
  const bool plain = !coding.objective_model && !map.problem->data;
  const double square = main.held_out_squares.head(outputs).dot(
      importance.head(outputs).cwiseAbs2());
  fit.held_out_square = plain || !std::isfinite(square)
                            ? square
                            : sum / static_cast<double>(samples.size());
  return fit;
}

void AddErrorField(const Vector& squares, const FitOptions& options,
                   int level_degree, MapFit& fit) {
  Map& map = fit.map;
  if (!std::isfinite(fit.held_out_square)) return;
  FitOptions same = options;
  same.degree = map.net.basis.degree();
  absl::StatusOr<BezierSimplex> field = FitErrorField(
      PointsOf(map.chart, fit.sample_misses,
               [](const Miss& miss) -> const Vector& { return miss.weight; }),
      squares, same, level_degree);
  if (!field.ok() || !field->control_points.allFinite()) return;
  map.net = Join(std::move(map.net), *std::move(field));
  map.channels.error = true;
}

}  // namespace bezmap
