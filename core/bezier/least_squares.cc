#include "core/bezier/least_squares.h"

#include <cmath>
#include <optional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/base/cholesky.h"
#include "core/base/linear.h"
#include "core/base/products.h"
#include "core/bezier/design_matrix.h"

namespace bezmap {
namespace {

constexpr double kMaxCondition = 1e12;
// One pass leaves an error of about this squared, times the machine's epsilon.
constexpr double kEasyCondition = 100;
// Past this, a second round corrects the rounding of the first.
constexpr double kHardCondition = 1e4;

// The sum of term(first row, block) over the blocks, of which there must be
// one.
Matrix SumOverBlocks(const DesignMatrix& design,
                     absl::FunctionRef<Matrix(Index, const Matrix&)> term) {
  Matrix sum;
  design.ForEachBlock([&](Index first, const Matrix& block) {
    if (first == 0) {
      sum = term(first, block);
    } else {
      sum += term(first, block);
    }
  });
  return sum;
}

Matrix GramOf(const DesignMatrix& design) {
  return SumOverBlocks(design, [](Index /*first*/, const Matrix& block) {
    return ColumnProducts(block);
  });
}

Matrix BlockResidualSquares(const MatrixView& design,
                            const MatrixView& solution,
                            const MatrixView& targets,
                            const VectorView& weights) {
  return SumOverTiles(
      design, 1, targets.cols(), [&](Tile tile, Eigen::Ref<Matrix> sum) {
        Matrix fitted(tile.rows, tile.columns);
        SumRowsEach(solution.middleCols(tile.column, tile.columns),
                    design.middleRows(tile.row, tile.rows), fitted);
        fitted = (tile.Of(targets) - fitted).cwiseAbs2();
        sum +=
            SumRows(fitted, weights.segment(tile.row, tile.rows)).transpose();
      });
}

}  // namespace

// Repeated Cholesky QR, which is all matrix products, with a shifted first pass
// where that one breaks down (Fukaya et al. 2020, "Shifted Cholesky QR for
// computing the QR factorization of ill-conditioned matrices").
std::optional<Orthonormalized> Orthonormalize(const DesignMatrix& design) {
  const Index size = design.cols();
  if (design.rows() < size) return std::nullopt;
  Matrix gram = GramOf(design);
  const Vector norms = gram.diagonal().cwiseSqrt();
  if (norms.minCoeff() == 0) return std::nullopt;
  const auto scaling = norms.cwiseInverse().asDiagonal();
  gram = scaling * gram * scaling;
  Orthonormalized result{design};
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
      result.orthonormal = design.Times(result.transform.transpose());
    } else {
      result.transform = Multiply(inverse, result.transform);
      result.orthonormal = result.orthonormal.Times(inverse.transpose());
    }
    result.condition = (result.transform * norms.asDiagonal()).norm();
    if (!(result.condition < kMaxCondition)) break;
    if (inverse.norm() < kEasyCondition) return result;
    gram = GramOf(result.orthonormal);
  }
  return std::nullopt;
}

Matrix CoefficientsOf(const Orthonormalized& basis, const MatrixView& targets) {
  return MultiplyTransposed(
      basis.transform,
      SumOverBlocks(basis.orthonormal, [&](Index first, const Matrix& block) {
        return MultiplyTransposed(block,
                                  targets.middleRows(first, block.rows()));
      }));
}

Vector ResidualSquares(const DesignMatrix& design, const MatrixView& solution,
                       const MatrixView& targets, const Vector& weights) {
  if (design.rows() == 0) return Vector::Zero(targets.cols());
  return SumOverBlocks(design,
                       [&](Index first, const Matrix& block) {
                         return BlockResidualSquares(
                             block, solution,
                             targets.middleRows(first, block.rows()),
                             weights.segment(first, block.rows()));
                       })
      .transpose();
}

Matrix Residuals(const DesignMatrix& design, const MatrixView& solution,
                 Matrix targets) {
  design.ForEachBlock([&](Index first, const Matrix& block) {
    targets.middleRows(first, block.rows()) -= Multiply(block, solution);
  });
  return targets;
}

std::optional<LeastSquares> SolveLeastSquares(const DesignMatrix& design,
                                              const MatrixView& targets) {
  if (design.cols() == 0)
    return LeastSquares{Matrix(0, targets.cols()), Vector::Zero(design.rows())};
  const std::optional<Orthonormalized> basis = Orthonormalize(design);
  if (!basis) return std::nullopt;
  LeastSquares result{{}, Vector(design.rows())};
  // As in CoefficientsOf, with the leverages from the same pass.
  result.solution = MultiplyTransposed(
      basis->transform,
      SumOverBlocks(basis->orthonormal, [&](Index first, const Matrix& block) {
        result.leverages.segment(first, block.rows()) =
            block.rowwise().squaredNorm();
        return MultiplyTransposed(block,
                                  targets.middleRows(first, block.rows()));
      }));
  if (basis->condition > kHardCondition) {
    result.solution +=
        CoefficientsOf(*basis, Residuals(design, result.solution, targets));
  }
  return result;
}

}  // namespace bezmap
