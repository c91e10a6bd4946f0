#include "core/base/linear.h"

#include <vector>

#include "core/base/kernels.h"

namespace bezmap {

Matrix RowProducts(const MatrixView& rows) {
  Matrix products = Matrix::Zero(rows.rows(), rows.rows());
  const kernels::Rows view{rows.data(), rows.rows(), rows.outerStride()};
  kernels::AddRowProducts(1, view, view, rows.cols(), /*lower=*/true,
                          {products.data(), products.cols()});
  for (Index i = 0; i < products.rows(); ++i) {
    for (Index j = 0; j < i; ++j) products(j, i) = products(i, j);
  }
  return products;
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

Vector DotRows(const MatrixView& rows, const std::vector<int>& chosen,
               const VectorView& vector) {
  Vector result(chosen.size());
  for (Index i = 0; i < result.size(); ++i) {
    result[i] =
        kernels::Dot(rows.row(chosen[i]).data(), vector.data(), rows.cols());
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

double Cholesky::InverseForm(Vector vector) const {
  SolveLower(vector);
  return vector.squaredNorm();
}

Matrix Cholesky::InverseLower() const {
  Matrix inverse = Matrix::Identity(lower_.rows(), lower_.rows());
  for (Index i = 0; i < lower_.rows(); ++i) {
    for (Index k = 0; k < i; ++k) {
      kernels::AddScaled(-lower_(i, k), inverse.row(k).data(),
                         inverse.row(i).data(), k + 1);
    }
    inverse.row(i) /= lower_(i, i);
  }
  return inverse;
}

}  // namespace bezmap
