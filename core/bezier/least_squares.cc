#include "core/bezier/least_squares.h"

#include <cmath>
#include <utility>

#include "core/base/cholesky.h"
#include "core/base/linear.h"
#include "core/base/products.h"

namespace bezmap {
namespace {

constexpr double kMaxCondition = 1e12;
// One pass leaves an error of about this squared, times the machine's epsilon.
constexpr double kEasyCondition = 100;
// Past this, a second round corrects the rounding of the first.
constexpr double kHardCondition = 1e4;

}  // namespace

// Repeated Cholesky QR, which is all matrix products, with a shifted first pass
// where that one breaks down (Fukaya et al. 2020, "Shifted Cholesky QR for
// computing the QR factorization of ill-conditioned matrices").
std::optional<Orthonormalized> Orthonormalize(const MatrixView& design) {
  const Index size = design.cols();
  if (design.rows() < size) return std::nullopt;
  Matrix gram = ColumnProducts(design);
  const Vector norms = gram.diagonal().cwiseSqrt();
  if (norms.minCoeff() == 0) return std::nullopt;
  const auto scaling = norms.cwiseInverse().asDiagonal();
  gram = scaling * gram * scaling;
  Orthonormalized result;
  for (int pass = 0; pass < 4; ++pass) {
    std::optional<Cholesky> factor = Cholesky::Factor(gram);
    if (!factor && pass == 0) {
      gram.diagonal().array() += 1e-13 * static_cast<double>(size);
      factor = Cholesky::Factor(gram);
    }
    if (!factor) return std::nullopt;
    const Matrix inverse = factor->InverseLower();
    if (pass == 0) {
      result.transform = inverse * scaling;
      result.orthonormal =
          Multiply(design, Matrix(result.transform.transpose()));
    } else {
      result.transform = Multiply(inverse, result.transform);
      result.orthonormal =
          Multiply(result.orthonormal, Matrix(inverse.transpose()));
    }
    result.condition = (result.transform * norms.asDiagonal()).norm();
    if (!(result.condition < kMaxCondition)) break;
    if (inverse.norm() < kEasyCondition) return result;
    gram = ColumnProducts(result.orthonormal);
  }
  return std::nullopt;
}

Matrix CoefficientsOf(const Orthonormalized& basis, const MatrixView& targets) {
  return MultiplyTransposed(basis.transform,
                            MultiplyTransposed(basis.orthonormal, targets));
}

Vector ResidualSquares(const MatrixView& design, const MatrixView& solution,
                       const MatrixView& targets, const Vector& weights) {
  return SumOverTiles(
             design, 1, targets.cols(),
             [&](Tile tile, Eigen::Ref<Matrix> sum) {
               Matrix fitted(tile.rows, tile.columns);
               SumRowsEach(solution.middleCols(tile.column, tile.columns),
                           design.middleRows(tile.row, tile.rows), fitted);
               fitted = (tile.Of(targets) - fitted).cwiseAbs2();
               sum += SumRows(fitted, weights.segment(tile.row, tile.rows))
                          .transpose();
             })
      .transpose();
}

std::optional<LeastSquares> SolveLeastSquares(const MatrixView& design,
                                              const MatrixView& targets) {
  if (design.cols() == 0)
    return LeastSquares{Matrix(0, targets.cols()), Vector::Zero(design.rows())};
  const std::optional<Orthonormalized> basis = Orthonormalize(design);
  if (!basis) return std::nullopt;
  LeastSquares result{CoefficientsOf(*basis, targets),
                      basis->orthonormal.rowwise().squaredNorm()};
  if (basis->condition > kHardCondition) {
    result.solution +=
        CoefficientsOf(*basis, targets - Multiply(design, result.solution));
  }
  return result;
}

}  // namespace bezmap
