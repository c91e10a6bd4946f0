#include "core/bezier/fit.h"

#include <utility>

#include "Eigen/QR"
#include "core/base/status.h"

namespace bezmap {
namespace {

// Pivots below this share of the largest count as zero.
constexpr double kRankTolerance = 1e-10;
// Keeps the search for a degree to seconds: a fit costs n * size^2.
constexpr double kMaxSearchedSize = 700;

}  // namespace

absl::StatusOr<SimplexFit> FitSimplex(const MatrixView& points,
                                      const MatrixView& values, int degree) {
  if (points.rows() != values.rows()) {
    return Invalid("there are ", points.rows(), " weights but ", values.rows(),
                   " solutions");
  }
  BEZMAP_ASSIGN_OR_RETURN(
      BernsteinBasis basis,
      BernsteinBasis::Create(static_cast<int>(points.cols()), degree));
  const Index size = basis.size();
  if (points.rows() < size) {
    return NotReady("a fit of degree ", degree, " needs at least ", size,
                    " samples, and has ", points.rows());
  }
  const Eigen::MatrixXd design = basis.Evaluate(points);
  Eigen::ColPivHouseholderQR<Eigen::MatrixXd> qr(design);
  qr.setThreshold(kRankTolerance);
  if (qr.rank() < size) {
    return NotReady("the weights fix only ", qr.rank(), " of the ", size,
                    " control points of degree ", degree,
                    "; add samples away from the face or line that they share");
  }
  const Eigen::MatrixXd q =
      qr.householderQ() * Eigen::MatrixXd::Identity(design.rows(), size);
  Eigen::MatrixXd solution = q.transpose() * values;
  const Eigen::MatrixXd residuals = values - q * solution;
  qr.matrixR().topRows(size).triangularView<Eigen::Upper>().solveInPlace(
      solution);

  // Leaving a sample out divides its residual by one minus its leverage.
  const Vector slack = 1 - q.rowwise().squaredNorm().array();
  Vector squares = Vector::Constant(values.cols(), kInfinity);
  if (slack.minCoeff() > kRankTolerance) {
    squares =
        (residuals.array().colwise() / slack.array()).square().colwise().mean();
  }
  return SimplexFit{{std::move(basis), qr.colsPermutation() * solution},
                    std::move(squares)};
}

absl::StatusOr<SimplexFit> FitBestDegree(const MatrixView& points,
                                         const MatrixView& values,
                                         const VectorView& importance,
                                         int max_degree) {
  const Vector squared_importance = importance.array().square();
  const auto score = [&](const SimplexFit& fit) {
    return fit.held_out_squares.dot(squared_importance);
  };
  // Errors this small are rounding, which a higher degree cannot lower.
  const double rounding =
      1e-26 *
      values.array().square().colwise().mean().matrix().dot(squared_importance);
  BEZMAP_ASSIGN_OR_RETURN(SimplexFit best, FitSimplex(points, values, 1));
  // Symmetric problems gain at every other degree only, so look past one.
  for (int degree = 2;
       degree <= std::min(max_degree, best.simplex.basis.degree() + 3) &&
       score(best) > rounding &&
       BernsteinBasis::SizeOf(best.simplex.basis.vertices(), degree) <=
           kMaxSearchedSize;
       ++degree) {
    absl::StatusOr<SimplexFit> fit = FitSimplex(points, values, degree);
    if (!fit.ok()) break;
    if (score(*fit) < score(best)) best = *std::move(fit);
  }
  return best;
}

}  // namespace bezmap
