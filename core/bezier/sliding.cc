#include "core/bezier/sliding.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/linear.h"
#include "core/bezier/design.h"
#include "core/bezier/design_matrix.h"
#include "core/bezier/least_squares.h"
#include "core/bezier/projection.h"

namespace bezmap {
namespace {

constexpr int kMaxSteps = 60;
constexpr int kMaxGradientSteps = 40;
// Some damping stays, or the surface would drift far beyond its points.
constexpr double kLeastDamping = 1e-4;

// For each point, orthonormal rows along which it can slide.
std::vector<Matrix> TangentFrames(const BezierSimplex& simplex,
                                  const Matrix& weights) {
  const Matrix slopes = ValuesAt(Derivatives(simplex), weights);
  std::vector<Matrix> frames(weights.rows());
  for (Index i = 0; i < weights.rows(); ++i) {
    Matrix& frame = frames[i];
    frame = Tangents(slopes.row(i), weights.cols(), SupportOf(weights.row(i)));
    for (Index k = 0; k < frame.rows(); ++k) {
      const double size = frame.row(k).norm();
      for (Index j = 0; j < k; ++j)
        frame.row(k) -= frame.row(k).dot(frame.row(j)) * frame.row(j);
      const double left = frame.row(k).norm();
      frame.row(k) *= left > 1e-8 * size ? 1 / left : 0;
    }
  }
  return frames;
}

// The move of the points, among those that the basis can make, which best
// cancels `misses` when sliding costs `damping`. By conjugate gradients.
Matrix BestMove(const Matrix& orthonormal, const std::vector<Matrix>& frames,
                const Matrix& misses, double damping) {
  const Matrix columns = orthonormal.transpose();
  const auto expand = [&](const Matrix& transposed) {
    return Products(orthonormal, transposed);
  };
  const auto reduce = [&](const Matrix& moves) {
    return Products(Matrix(moves.transpose()), columns);
  };
  Matrix residual = reduce(misses);
  Matrix direction = residual;
  Matrix solution = Matrix::Zero(residual.rows(), residual.cols());
  const double enough = 1e-6 * residual.squaredNorm();
  for (int step = 0;
       step < kMaxGradientSteps && residual.squaredNorm() > enough; ++step) {
    Matrix moves = expand(direction);
    for (Index i = 0; i < moves.rows(); ++i) {
      for (const auto& along : frames[i].rowwise()) {
        moves.row(i) -= (1 - damping) * along.dot(moves.row(i)) * along;
      }
    }
    const Matrix image = reduce(moves);
    const double before = residual.squaredNorm();
    const double length = before / direction.cwiseProduct(image).sum();
    solution += length * direction;
    residual -= length * image;
    direction = residual + residual.squaredNorm() / before * direction;
  }
  return expand(solution);
}

}  // namespace

double Excursion(const BezierSimplex& simplex, const Matrix& values) {
  const Matrix surface = ValuesAt(
      simplex,
      MakeDesign({DesignKind::kSobol, simplex.basis.vertices(), 128}).value());
  const Matrix products = Products(surface, values);
  const Eigen::RowVectorXd squares = values.rowwise().squaredNorm();
  return (((-2 * products).rowwise() + squares).rowwise().minCoeff() +
          surface.rowwise().squaredNorm())
      .mean();
}

void Slide(const Matrix& values, double most_excursion, BezierSimplex& simplex,
           Matrix& weights) {
  double total = Project(simplex, values, weights).sum();
  double damping = 0.1;
  for (int step = 0;
       step < kMaxSteps && damping < 1 && total > 1e-20 * values.squaredNorm();
       ++step) {
    const DesignMatrix design(simplex.basis.Evaluate(weights));
    const std::optional<Orthonormalized> basis = Orthonormalize(design);
    if (!basis) break;
    const Matrix move = BestMove(basis->orthonormal.Rows(0, design.rows()),
                                 TangentFrames(simplex, weights),
                                 values - ValuesAt(simplex, weights), damping);
    BezierSimplex trial = simplex;
    trial.control_points += CoefficientsOf(*basis, move);
    Matrix moved = weights;
    const double lowered = Project(trial, values, moved).sum();
    if (!(lowered < total) || Excursion(trial, values) > most_excursion) {
      damping *= 8;
      continue;
    }
    const bool stalled = lowered > 0.995 * total;
    simplex = std::move(trial);
    weights = std::move(moved);
    total = lowered;
    if (stalled && damping < 0.01) break;
    damping = std::max(damping / 4, kLeastDamping);
  }
}

}  // namespace bezmap
