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

Vector InverseScales(const Vector& sizes) {
  if (sizes.maxCoeff() == 0) return Vector::Ones(sizes.size());
  return sizes.cwiseMax(1e-8 * sizes.maxCoeff()).cwiseInverse();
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

std::optional<Cholesky> Cholesky::Factor(Matrix matrix) {
  if (!kernels::FactorCholesky({matrix.data(), matrix.cols()}, matrix.rows())) {
    return std::nullopt;
  }
  return Cholesky(std::move(matrix));
}

void Cholesky::SolveLower(Vector& vector) const {
  Index first = 0;
  while (first < vector.size() && vector[first] == 0) ++first;
  for (Index i = first; i < vector.size(); ++i) {
    vector[i] -= kernels::Dot(&lower_(i, first), &vector[first], i - first);
    vector[i] /= lower_(i, i);
  }
}

Vector Cholesky::Solve(Vector vector) const {
  SolveLower(vector);
  for (Index i = vector.size() - 1; i >= 0; --i) {
    vector[i] /= lower_(i, i);
    kernels::AddScaled(-vector[i], lower_.row(i).data(), vector.data(), i);
  }
  return vector;
}

Matrix Cholesky::InverseLower() const {
  Matrix inverse = Matrix::Identity(lower_.rows(), lower_.rows());
  constexpr Index kPanel = 16;
  for (Index i = 0; i < lower_.rows(); ++i) {
    const Index first = i - i % kPanel;
    if (i == first && i > 0) {
      const Index height = std::min(kPanel, lower_.rows() - i);
      inverse.block(i, 0, height, i) = -SumRowsEach(
          inverse.topLeftCorner(i, i), lower_.block(i, 0, height, i));
    }
    for (Index k = first; k < i; ++k) {
      kernels::AddScaled(-lower_(i, k), inverse.row(k).data(),
                         inverse.row(i).data(), k + 1);
    }
    inverse.row(i) /= lower_(i, i);
  }
  return inverse;
}

}  // namespace bezmap
