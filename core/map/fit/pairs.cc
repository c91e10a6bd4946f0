#include "core/map/fit/pairs.h"

#include <cmath>
#include <utility>

#include "core/base/random.h"
#include "core/base/status.h"
#include "core/bezier/unknown_weights.h"
#include "core/map/fit/observations.h"
#include "core/map/fit/subdivision.h"

namespace bezmap {
namespace {

constexpr int kProbes = 8192;

template <typename Read>
Matrix Gather(const Samples& samples, Index width, Read read) {
  Matrix rows(samples.size(), width);
  for (Index i = 0; i < rows.rows(); ++i) rows.row(i) = read(*samples[i]);
  return rows;
}

Vector SquaresOf(const std::vector<Miss>& misses) {
  Vector squares(misses.size());
  std::ranges::transform(misses, squares.begin(), &Miss::square);
  return squares;
}

// A high degree errs most in the corners, where there may be no sample to leave
// out. A fit of a few degrees more shows that: this is their mean squared
// difference over all weights that are not far, or 0 if the samples are too few
// for it.
double SquareFromHigherDegree(const Map& map, const Matrix& weights,
                              const Matrix& values, const Vector& importance) {
  const auto in_simplex = [&](Matrix points) {
    for (auto point : points.rowwise())
      map.chart.InOneSimplex(Vector(point), point);
    return points;
  };
  const int vertices = map.net.basis.vertices();
  BezierSimplex raised{
      map.net.basis,
      map.net.control_points.leftCols(values.cols()) * importance.asDiagonal()};
  for (int degree = raised.basis.degree() + 1;
       degree <=
           std::min(map.net.basis.degree() + 3, BernsteinBasis::kMaxDegree) &&
       IsWorthTrying(vertices, degree) &&
       3 * BernsteinBasis::SizeOf(vertices, degree) <=
           static_cast<double>(weights.rows());
       ++degree) {
    raised = Elevate(raised);
  }
  const Matrix probes = Random(0).OnSimplex(kProbes, vertices);
  std::vector<int> near;
  for (int i = 0; i < kProbes; ++i) {
    if (!map.coverage.IsFar(probes.row(i), Vector())) near.push_back(i);
  }
  if (near.empty()) return 0;
  absl::StatusOr<SimplexFit> next = FitSimplex(
      in_simplex(weights), values, {.degree = raised.basis.degree()});
  if (!next.ok()) return 0;
  next->simplex.control_points -= raised.control_points;
  return ValuesAt(next->simplex, in_simplex(probes(near, Eigen::all)))
      .rowwise()
      .squaredNorm()
      .mean();
}

absl::StatusOr<MapFit> FitKnownWeights(
    const std::shared_ptr<const Problem>& problem, const Samples& samples,
    const MapOptions& options) {
  const Chart chart = ChooseChart(*problem);
  BEZMAP_ASSIGN_OR_RETURN(MapFit fit,
                          FitSimplexMap(problem, chart, samples, options));
  const Matrix weights =
      Gather(samples, problem->objectives(),
             [](const Sample& sample) { return sample.task.weight; });
  Matrix values = Observe(*problem, samples, 1)
                      .blocks[0]
                      .values.leftCols(problem->outputs()) *
                  fit.importance.asDiagonal();
  const double square = fit.held_out_square;
  if (options.LeavesShapeOpen() && square > 1e-24 * fit.sample_square) {
    // Only the misses' squares wait, since a fine mesh needs the room.
    const Vector squares = SquaresOf(std::exchange(fit.sample_misses, {}));
    Subdivision split = Subdivide(chart, weights, values);
    // A near tie goes to the one simplex, which is smooth and can be exported.
    if (split.held_out_square < 0.8 * square) {
      values = Matrix();
      fit = FitMeshMap(problem, chart, std::move(split.mesh), samples, options);
      fit.held_out_square = split.held_out_square;
    } else {
      fit.sample_misses.reserve(squares.size());
      for (Index i = 0; i < squares.size(); ++i)
        fit.sample_misses.push_back({weights.row(i), squares[i]});
    }
  }
  fit.map.coverage = Cover(weights);
  if (!fit.map.mesh && options.fit.method == FitMethod::kAllAtOnce &&
      options.fit.smoothness == 0 && options.fit.frozen.empty()) {
    fit.held_out_square +=
        SquareFromHigherDegree(fit.map, weights, values, fit.importance);
  }
  return fit;
}

absl::StatusOr<MapFit> FitUnknownWeights(
    const std::shared_ptr<const Problem>& problem, const Samples& samples,
    const MapOptions& options) {
  if (samples.empty()) return NotReady("there are no points to fit");
  const Matrix values =
      Gather(samples, problem->outputs(),
             [](const Sample& sample) { return sample.solution; });
  const Vector importance =
      OutputImportance(*problem, samples, options.scaling);
  BEZMAP_ASSIGN_OR_RETURN(
      CloudFit cloud, FitCloud(values, static_cast<int>(problem->objectives()),
                               options.fit, importance));
  const Matrix places = values * importance.asDiagonal();
  MapFit fit{.map = {problem,
                     ChooseChart(*problem),
                     nullptr,
                     std::move(cloud.simplex),
                     {},
                     {},
                     Cover(places)},
             .importance = importance,
             .held_out_square = cloud.held_out_square,
             // A cloud has no origin of its own, so its size is its spread.
             .sample_square = (places.rowwise() - places.colwise().mean())
                                  .rowwise()
                                  .squaredNorm()
                                  .mean()};
  fit.map.coverage.scales = importance;
  return fit;
}

// Spreads the held-out error as the samples' misses are spread.
void ShareOutError(const MapOptions& options, MapFit& fit) {
  Vector squares = SquaresOf(fit.sample_misses);
  const auto known = squares.array().isFinite();
  const double mean =
      known.select(squares, 0).sum() / static_cast<double>(known.count());
  const double whole = fit.held_out_square / fit.sample_square;
  if (!(mean > 0) || !std::isfinite(whole)) return;
  squares *= whole / mean;
  Map& map = fit.map;
  if (!map.mesh) {
    // A level that varied would be extrapolated too.
    AddErrorField(squares, options.fit, /*level_degree=*/0, fit);
    return;
  }
  // The whole map's error counts as one more sample in each cell.
  std::vector<double> sums(map.cell_errors.size(), whole);
  std::vector<int> counts(sums.size(), 1);
  for (Index i = 0; const Miss& miss : fit.sample_misses) {
    const int cell = LocateWeights(map, miss.weight.transpose())[0];
    sums[cell] += squares[i++];
    ++counts[cell];
  }
  for (size_t c = 0; c < sums.size(); ++c)
    map.cell_errors[c] = std::sqrt(sums[c] / counts[c]);
}

}  // namespace

absl::StatusOr<MapFit> FitPairs(const std::shared_ptr<const Problem>& problem,
                                const Samples& samples,
                                const MapOptions& options) {
  BEZMAP_ASSIGN_OR_RETURN(MapFit fit,
                          problem->weights_known
                              ? FitKnownWeights(problem, samples, options)
                              : FitUnknownWeights(problem, samples, options));
  const double square = fit.held_out_square;
  fit.map.cell_errors.assign(
      fit.map.mesh ? fit.map.mesh->cells().size() : 1,
      square > 0 ? std::sqrt(square / fit.sample_square) : 0);
  if (square > 0 && problem->weights_known) ShareOutError(options, fit);
  return fit;
}

}  // namespace bezmap
