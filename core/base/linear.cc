#include "core/base/linear.h"

#include <vector>

#include "core/base/kernels.h"

namespace bezmap {

Matrix RowProducts(const MatrixView& rows) {
  Matrix products = Matrix::Zero(rows.rows(), rows.rows());
  AddRowProducts(rows, products);
  MirrorLower(products);
  return products;
}

void AddRowProducts(const MatrixView& rows, Matrix& sum) {
  const kernels::Rows view{rows.data(), rows.rows(), rows.outerStride()};
  kernels::AddRowProducts(1, view, view, rows.cols(), /*lower=*/true,
                          {sum.data(), sum.cols()});
}

void MirrorLower(Matrix& matrix) {
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < i; ++j) matrix(j, i) = matrix(i, j);
  }
}

Matrix Products(const MatrixView& a, const MatrixView& b) {
  Matrix products = Matrix::Zero(a.rows(), b.rows());
  kernels::AddRowProducts(1, {a.data(), a.rows(), a.outerStride()},
                          {b.data(), b.rows(), b.outerStride()}, a.cols(),
                          /*lower=*/false, {products.data(), products.cols()});
  return products;
}

Vector DotRows(const MatrixView& rows, const VectorView& vector) {
  Vector result(rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) {
    result[i] = kernels::Dot(rows.row(i).data(), vector.data(), rows.cols());
  }
  return result;
}

Vector SumRows(const MatrixView& rows, const VectorView& factors) {
  Vector sum = Vector::Zero(rows.cols());
  for (Index i = 0; i < rows.rows(); ++i) {
    if (factors[i] == 0) continue;
    kernels::AddScaled(factors[i], rows.row(i).data(), sum.data(), sum.size());
  }
  return sum;
}

Matrix SumRowsEach(const MatrixView& rows, const MatrixView& factors) {
  if (factors.rows() == 1) return SumRows(rows, factors.row(0)).transpose();
  Matrix sums(factors.rows(), rows.cols());
  SumRowsEach(rows, factors, sums);
  return sums;
}

void SumRowsEach(const MatrixView& rows, const MatrixView& factors,
                 Eigen::Ref<Matrix> sums) {
  // Runs of columns that keep many rows in the cache.
  constexpr Index kRun = 256;
  std::vector<int> used;
  for (int j = 0; j < rows.rows(); ++j) {
    if (!factors.col(j).isZero(0)) used.push_back(j);
  }
  if (used.empty()) {
    sums.setZero();
    return;
  }
  Matrix basis(used.size(), kernels::kBlock);
  std::vector<const double*> starts(used.size());
  for (Index first = 0; first < factors.rows(); first += kernels::kBlock) {
    const Index count = std::min(kernels::kBlock, factors.rows() - first);
    for (Index i = 0; i < count; ++i) {
      for (Index k = 0; k < basis.rows(); ++k)
        basis(k, i) = factors(first + i, used[k]);
    }
    for (Index at = 0; at < rows.cols(); at += kRun) {
      for (size_t k = 0; k < used.size(); ++k)
        starts[k] = rows.row(used[k]).data() + at;
      kernels::CombineRows(basis.data(), count, starts.data(), std::ssize(used),
                           std::min(kRun, rows.cols() - at),
                           {&sums(first, at), sums.outerStride()});
    }
  }
}

void AddOuterProducts(const MatrixView& rows, const VectorView& weights,
                      Matrix& sum) {
  std::vector<const double*> chosen;
  std::vector<double> factors;
  for (Index i = 0; i < rows.rows(); ++i) {
    if (weights[i] == 0) continue;
    chosen.push_back(rows.row(i).data());
    factors.push_back(weights[i]);
  }
  kernels::AddOuterProducts(chosen.data(), factors.data(), std::ssize(chosen),
                            rows.cols(), {sum.data(), sum.cols()});
}

Matrix BlockOf(const Matrix& matrix, const std::vector<int>& indices) {
  Matrix block(indices.size(), indices.size());
  for (double* out = block.data(); const int i : indices) {
    const double* const row = matrix.row(i).data();
    for (const int j : indices) *out++ = row[j];
  }
  return block;
}

}  // namespace bezmap
