#include "core/base/cholesky.h"

#include <algorithm>
#include <cmath>

#include "core/base/kernels.h"
#include "core/base/linear.h"

namespace bezmap {
namespace {

// An odd number of cache lines, so that a column does not crowd one cache set.
Index Padded(Index size) {
  constexpr Index kLine = 8;
  return ((size + kernels::kCholeskyMargin + kLine - 1) / kLine | 1) * kLine;
}

}  // namespace

std::optional<Cholesky> Cholesky::Factor(const Matrix& matrix) {
  Cholesky factor;
  const Index size = factor.size_ = matrix.rows();
  Matrix& upper = factor.upper_;
  upper.setZero(size + kernels::kCholeskyMargin, Padded(size));
  constexpr Index kRun = 8;
  for (Index first = 0; first < size; first += kRun) {
    const Index end = std::min(first + kRun, size);
    for (Index j = 0; j < end; ++j) {
      for (Index i = std::max(first, j); i < end; ++i)
        upper(j, i) = matrix(i, j);
    }
  }
  if (!kernels::FactorCholesky({upper.data(), upper.cols()}, size))
    return std::nullopt;
  return factor;
}

Vector Cholesky::Solve(Vector vector) const {
  kernels::SolveTransposed({upper_.data(), size_, upper_.cols()},
                           vector.data());
  kernels::SolveUpper({upper_.data(), size_, upper_.cols()}, vector.data());
  return vector;
}

Matrix Cholesky::InverseLower() const {
  Matrix inverse = Matrix::Identity(size_, size_);
  constexpr Index kPanel = 16;
  for (Index i = 0; i < size_; ++i) {
    const Index first = i - i % kPanel;
    if (i == first && i > 0) {
      const Index height = std::min(kPanel, size_ - i);
      inverse.block(i, 0, height, i) =
          -SumRowsEach(inverse.topLeftCorner(i, i),
                       upper_.block(0, i, i, height).transpose());
    }
    for (Index k = first; k < i; ++k)
      kernels::AddScaled(-upper_(k, i), inverse.row(k).data(),
                         inverse.row(i).data(), k + 1);
    inverse.row(i).head(i + 1) *= 1 / upper_(i, i);
  }
  return inverse;
}

bool Cholesky::Append(Vector off_diagonal, double diagonal) {
  kernels::SolveTransposed({upper_.data(), size_, upper_.cols()},
                           off_diagonal.data());
  const double square = diagonal - off_diagonal.squaredNorm();
  if (!(square > 0)) return false;
  if (size_ == upper_.rows())
    upper_.conservativeResize(size_ + kernels::kCholeskyMargin, Padded(size_));
  upper_.col(size_).head(size_) = off_diagonal;
  upper_(size_, size_) = std::sqrt(square);
  ++size_;
  return true;
}

void Cholesky::Remove(Index position) {
  for (Index i = 0; i < size_; ++i) {
    double* const row = upper_.row(i).data();
    const Index first = std::max(position + 1, i);
    std::copy(row + first, row + size_, row + first - 1);
  }
  --size_;
  // That has left an entry below the diagonal in each later row.
  for (Index i = position; i < size_; ++i) {
    double* const above = &upper_(i, i);
    double* const below = &upper_(i + 1, i);
    const double inverse = 1 / std::sqrt(*above * *above + *below * *below);
    kernels::Rotate(*above * inverse, *below * inverse, above, below,
                    size_ - i);
  }
}

Matrix FactorSemidefinite(const Matrix& covariance, Index most_rank) {
  // What is left of a variance after this share of it is rounding.
  constexpr double kRounding = 1e-14;
  const Vector variances = covariance.diagonal();
  Vector left = variances;
  Matrix factor(most_rank, variances.size());
  Index rank = 0;
  for (Index pivot = 0; rank < most_rank; ++rank) {
    if ((variances.array() > 0)
            .select(left.array() / variances.array(), 0)
            .maxCoeff(&pivot) <= kRounding)
      break;
    const Vector row =
        (covariance.row(pivot).transpose() -
         SumRows(factor.topRows(rank), factor.col(pivot).head(rank))) /
        std::sqrt(left[pivot]);
    factor.row(rank) = row;
    left -= row.cwiseAbs2();
    left[pivot] = 0;
  }
  return factor.topRows(rank);
}

}  // namespace bezmap
