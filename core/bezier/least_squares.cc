#include "core/bezier/least_squares.h"

#include <cmath>
#include <utility>

#include "core/base/linear.h"

namespace bezmap {
namespace {

constexpr double kMaxCondition = 1e12;
// One pass leaves an error of about this squared, times the machine's epsilon.
constexpr double kEasyCondition = 100;

}  // namespace

// Repeated Cholesky QR, which is all matrix products, with a shifted first pass
// where that one breaks down (Fukaya et al. 2020, "Shifted Cholesky QR for
// computing the QR factorization of ill-conditioned matrices").
std::optional<Orthonormalized> Orthonormalize(const Matrix& design) {
  const Index size = design.cols();
  if (design.rows() < size) return std::nullopt;
  const Vector norms = design.colwise().norm();
  if (norms.minCoeff() == 0) return std::nullopt;
  Orthonormalized result{design * norms.cwiseInverse().asDiagonal(),
                         norms.cwiseInverse().asDiagonal()};
  for (int pass = 0; pass < 4; ++pass) {
    Matrix gram = Matrix::Zero(size, size);
    AddOuterProducts(result.orthonormal, Vector::Ones(design.rows()), gram);
    std::optional<Cholesky> factor = Cholesky::Factor(gram);
    if (!factor && pass == 0) {
      gram.diagonal().array() += 1e-13 * static_cast<double>(size);
      factor = Cholesky::Factor(gram);
    }
    if (!factor) return std::nullopt;
    const Matrix inverse = factor->InverseLower();
    result.orthonormal = Products(result.orthonormal, inverse);
    result.transform = Products(inverse, Matrix(result.transform.transpose()));
    if (!((result.transform * norms.asDiagonal()).norm() < kMaxCondition))
      break;
    result.easy = pass == 0;
    if (inverse.norm() < kEasyCondition) return result;
  }
  return std::nullopt;
}

Matrix CoefficientsOf(const Orthonormalized& basis, const MatrixView& targets) {
  // Transposed, so that every product runs along rows.
  return Products(Matrix(basis.transform.transpose()),
                  Products(Matrix(targets.transpose()),
                           Matrix(basis.orthonormal.transpose())));
}

std::optional<LeastSquares> SolveLeastSquares(const Matrix& design,
                                              const MatrixView& targets) {
  if (design.cols() == 0) {
    return LeastSquares{Matrix(0, targets.cols()), targets,
                        Vector::Zero(design.rows())};
  }
  const std::optional<Orthonormalized> basis = Orthonormalize(design);
  if (!basis) return std::nullopt;
  LeastSquares result{Matrix::Zero(design.cols(), targets.cols()), targets,
                      basis->orthonormal.rowwise().squaredNorm()};
  // A second round corrects the rounding of an ill-conditioned first.
  for (int round = basis->easy ? 1 : 0; round < 2; ++round) {
    const Matrix correction = CoefficientsOf(*basis, result.residuals);
    result.solution += correction;
    result.residuals -= Products(design, Matrix(correction.transpose()));
  }
  return result;
}

}  // namespace bezmap
