#ifndef BEZMAP_CORE_BASE_LINEAR_H_
#define BEZMAP_CORE_BASE_LINEAR_H_

#include <vector>

#include "core/base/matrix.h"

// Dense linear algebra on the run-time dispatched kernels. Eigen's own
// products are compiled for the oldest supported processor only.

namespace bezmap {

// rows * rows'.
Matrix RowProducts(const MatrixView& rows);

// Adds that to the lower triangle of `sum`.
void AddRowProducts(const MatrixView& rows, Matrix& sum);

// Copies the lower triangle to the upper.
void MirrorLower(Matrix& matrix);

// a * b'.
Matrix Products(const MatrixView& a, const MatrixView& b);

// rows * vector.
Vector DotRows(const MatrixView& rows, const VectorView& vector);

// rows' * factors. Rows with a zero factor cost nothing.
Vector SumRows(const MatrixView& rows, const VectorView& factors);

// factors * rows. Rows whose factors are all zero cost nothing.
Matrix SumRowsEach(const MatrixView& rows, const MatrixView& factors);
void SumRowsEach(const MatrixView& rows, const MatrixView& factors,
                 Eigen::Ref<Matrix> sums);

// Adds rows' * diag(weights) * rows to the lower triangle of `sum`. Rows with a
// zero weight cost nothing.
void AddOuterProducts(const MatrixView& rows, const VectorView& weights,
                      Matrix& sum);

// The entries of `matrix` in these rows and columns.
Matrix BlockOf(const Matrix& matrix, const std::vector<int>& indices);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_LINEAR_H_
