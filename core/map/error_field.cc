#include "core/map/error_field.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/base/random.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

// An error far below the others is chance, and must not drag the level down.
constexpr double kFloorShare = 0.05;
// Fits lose half their digits, so a square below this says nothing more.
constexpr double kLeastSquare = 1e-16;

double Growth(double leverage, int degree) {
  return std::pow(1 + leverage, 1 + 1.0 / std::max(degree, 1));
}

absl::StatusOr<SimplexFit> FitRandomSigns(const MatrixView& points,
                                          FitOptions options) {
  Matrix signs(points.rows(), kErrorColumns - 1);
  Random random(0);
  for (double& sign : signs.reshaped<Eigen::RowMajor>())
    sign = 2 * random.Below(2) - 1;
  options.initial.setZero(options.initial.rows(), signs.cols());
  return FitSimplex(points, signs, options);
}

}  // namespace

absl::StatusOr<BezierSimplex> FitErrorField(const MatrixView& points,
                                            const Vector& squares,
                                            FitOptions options,
                                            int level_degree) {
  std::vector<int> known;
  for (int i = 0; i < squares.size(); ++i) {
    if (std::isfinite(squares[i])) known.push_back(i);
  }
  if (known.empty()) return NotReady("no error is known");

  BEZMAP_ASSIGN_OR_RETURN(SimplexFit spread,
                          FitRandomSigns(points, std::move(options)));
  const Matrix places = points(known, Eigen::all);
  Vector leverages = ValuesAt(spread.simplex, places).rowwise().squaredNorm();
  if (const double mean = leverages.mean(); mean > 0) {
    spread.simplex.control_points /= std::sqrt(mean);
    leverages /= mean;
  }

  const int degree = spread.simplex.basis.degree();
  const Eigen::ArrayXd levels =
      (squares(known).array() + kLeastSquare) /
      leverages.array().unaryExpr(
          [&](double leverage) { return Growth(leverage, degree); });
  std::vector<double> sorted(levels.begin(), levels.end());
  std::ranges::sort(sorted);
  const Matrix logs = (levels + kFloorShare * sorted[sorted.size() / 2]).log();
  level_degree = std::min(level_degree, degree);
  absl::StatusOr<SimplexFit> level =
      FitSimplex(places, logs, {.max_degree = level_degree});
  if (level_degree == 0 || !level.ok() || !level->held_out_squares.allFinite())
    level = FitSimplex(places, logs, {.degree = 0});
  BEZMAP_RETURN_IF_ERROR(level.status());
  // The mean of logarithms is below the logarithm of the mean.
  const double excess =
      (levels / ValuesAt(level->simplex, places).array().exp()).mean();
  level->simplex.control_points.array() += std::log(excess);
  return Join(std::move(level->simplex), std::move(spread.simplex));
}

double ErrorOfField(const VectorView& values, int degree) {
  return std::sqrt(
      std::exp(values[0]) *
      Growth(values.tail(kErrorColumns - 1).squaredNorm(), degree));
}

}  // namespace bezmap
