#ifndef BEZMAP_CORE_BEZIER_LEAST_SQUARES_H_
#define BEZMAP_CORE_BEZIER_LEAST_SQUARES_H_

#include <optional>

#include "core/base/matrix.h"
#include "core/bezier/design_matrix.h"

namespace bezmap {

// orthonormal = design * transform', with orthonormal columns.
struct Orthonormalized {
  DesignMatrix orthonormal;
  Matrix transform;
  double condition = 1;  // Of the design with unit columns, roughly.
};

// Empty if the design's columns are dependent, or so nearly that a solution
// would be rounding error.
std::optional<Orthonormalized> Orthonormalize(const DesignMatrix& design);

// The combination of the design's columns that is nearest to each of `targets`.
Matrix CoefficientsOf(const Orthonormalized& basis, const MatrixView& targets);

// targets - design * solution.
Matrix Residuals(const DesignMatrix& design, const MatrixView& solution,
                 Matrix targets);

// For each column of targets - design * solution, the sum over its rows of
// weights[i] times their squares.
Vector ResidualSquares(const DesignMatrix& design, const MatrixView& solution,
                       const MatrixView& targets, const Vector& weights);

struct LeastSquares {
  Matrix solution;
  // For each row, how much of its fitted value comes from its own target.
  Vector leverages;
};

// Minimizes ||design * solution - targets||. Empty where Orthonormalize is.
std::optional<LeastSquares> SolveLeastSquares(const DesignMatrix& design,
                                              const MatrixView& targets);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BEZIER_LEAST_SQUARES_H_
