#include "core/problem/residual_scale.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/status.h"
#include "core/problem/problem.h"

namespace bezmap {
namespace {

// The path falls by this factor at each step, to about a thousandth, or until
// the scale has failed to fall twice. Its ridge keeps the solves easy.
constexpr double kFall = 0.4;
constexpr int kMaxSteps = 8;
constexpr double kRidgeShare = 0.1;
constexpr double kAccuracy = 1e-7;
// As a share of the target's scale. Below it, the loss is all kink.
constexpr double kLeastScale = 1e-4;

double RoundToDigits(double value, int digits) {
  const double place =
      std::pow(10.0, std::floor(std::log10(value)) + 1 - digits);
  return place < 1 ? std::round(value / place) / std::round(1 / place)
                   : std::round(value / place) * place;
}

double WeightedMedian(const Vector& values, const Vector& weights) {
  std::vector<int> order(values.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](int i) { return values[i]; });
  // The margin keeps the weights' rounding from choosing between two middles.
  double left = (1 - 1e-10) * weights.sum() / 2;
  return values[*std::find_if(order.begin(), order.end() - 1, [&](int i) {
    return (left -= weights[i]) <= 0;
  })];
}

// Either estimates the standard deviation of normal values.
double RobustScale(const Vector& values, const Vector& weights) {
  constexpr double kSigmasPerMedian = 1.4826;
  constexpr double kSigmasPerMean = 1.2533;
  const Vector sizes = (values.array() - WeightedMedian(values, weights)).abs();
  const double median = WeightedMedian(sizes, weights);
  return median > 0 ? kSigmasPerMedian * median
                    : kSigmasPerMean * sizes.dot(weights) / weights.sum();
}

}  // namespace

absl::StatusOr<double> EstimateThreshold(
    const std::shared_ptr<const FoldedData>& data,
    const Solver::Options& options) {
  double scale = RobustScale(data->target, data->weights);
  if (scale == 0) return 1;
  const double least_scale = kLeastScale * scale;
  const double sigmas = options.family->traits().threshold_sigmas;
  Solver::Options pilot{
      .penalties = {.terms = {{PenaltyTerm::Kind::kL1},
                              {PenaltyTerm::Kind::kL2}},
                    .factors = Vector::Ones(data->features->count()),
                    .epsilon = options.penalties.epsilon},
      .relative_epsilon = options.relative_epsilon};
  Vector beta;
  SolveSummary summary;
  for (int step = 1, setbacks = 0; step <= kMaxSteps && setbacks < 2; ++step) {
    pilot.family = options.family->WithThreshold(sigmas * scale);
    const Solver solver(data, pilot);
    BEZMAP_ASSIGN_OR_RETURN(const auto lambda_max, solver.FindLambdaMax());
    const Vector weight = WeightOfRatios(
        std::pow(kFall, step) * Eigen::Vector2d(lambda_max[0], kRidgeShare));
    BEZMAP_ASSIGN_OR_RETURN(
        const ProximalNewton whole,
        solver.SolveWhole(weight, beta, kAccuracy, summary));
    beta = whole.point().beta;
    // Splits may hold a row out several times, or never.
    std::vector<Vector> misses(data->splits.size());
    BEZMAP_RETURN_IF_ERROR(solver.SolveFolds(
        weight, whole, kAccuracy, summary, [&](const Iterate& fold) {
          misses[fold.split] =
              data->target(data->splits[fold.split].scored) -
              data->Predict(fold.split, data->splits[fold.split].scored,
                            fold.intercepts, fold.beta);
        }));
    Vector residuals = Vector::Zero(data->rows());
    Vector weights = residuals;
    for (size_t t = 1; t < misses.size(); ++t) {
      const std::vector<int>& rows = data->splits[t].scored;
      residuals(rows) = misses[t];
      weights(rows) = data->weights(rows);
    }
    const double found = std::max(RobustScale(residuals, weights), least_scale);
    setbacks = found < scale ? 0 : setbacks + 1;
    scale = std::min(scale, found);
  }
  // Rounded so that processors agree on it, and first in the target's own unit.
  return RoundToDigits(RoundToDigits(sigmas * scale / data->target_spread, 3) *
                           data->target_spread * data->target_scale,
                       9);
}

}  // namespace bezmap
