#ifndef BEZMAP_CORE_BASE_CHOLESKY_H_
#define BEZMAP_CORE_BASE_CHOLESKY_H_

#include <optional>

#include "core/base/matrix.h"

namespace bezmap {

// A = LL' for a symmetric positive definite A, which may gain and lose rows
// (Gill, Golub, Murray and Saunders 1974, "Methods for modifying matrix
// factorizations").
class Cholesky {
 public:
  // Reads the lower triangle. Empty if the matrix is not positive definite.
  static std::optional<Cholesky> Factor(const Matrix& matrix);

  // inverse(A) * vector.
  Vector Solve(Vector vector) const;

  // inverse(L).
  Matrix InverseLower() const;

  // Adds a last row and column. False, and no change, unless A stays definite.
  bool Append(Vector off_diagonal, double diagonal);
  // Removes a row and its column.
  void Remove(Index position);

 private:
  Cholesky() = default;

  Matrix upper_;  // L', with room to spare.
  Index size_ = 0;
};

// F with F' F = covariance, by Cholesky's method with pivoting, which ends at
// the rank. The column of a zero variance is exactly zero.
Matrix FactorSemidefinite(const Matrix& covariance, Index most_rank);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_CHOLESKY_H_
