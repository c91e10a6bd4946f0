#include "core/model/hessian.h"

#include <algorithm>
#include <cmath>

#include "core/base/kernels.h"

namespace bezmap {
namespace {

// By Sherman and Morrison, each bend adds w w' to the inverse of D. This is w.
Vector InverseBend(const Curvature& curvature, const Curvature::Bend& bend) {
  return bend.direction.cwiseQuotient(curvature.diagonal(bend.positions)) /
         std::sqrt(bend.slack);
}

Vector DivideBy(const Curvature& curvature, const Vector& vector) {
  Vector result = vector.cwiseQuotient(curvature.diagonal);
  for (const Curvature::Bend& bend : curvature.bends) {
    const Vector inverse = InverseBend(curvature, bend);
    result(bend.positions) += inverse.dot(vector(bend.positions)) * inverse;
  }
  return result;
}

}  // namespace

Hessian Hessian::FromFactor(Matrix factor) {
  if (factor.rows() <= factor.cols()) return FromMatrix(RowProducts(factor));
  return {std::move(factor), false};
}

Vector Hessian::Times(const Vector& vector) const {
  Vector sum = SumRows(entries_, vector);
  if (is_matrix_) return sum;
  return DotRows(entries_, sum);
}

bool Hessian::PrefersRowSystem(const Curvature& curvature) const {
  return !is_matrix_ && curvature.diagonal.size() > entries_.cols();
}

std::optional<Cholesky> Hessian::FactorSupportSystem(
    const Curvature& curvature) const {
  const std::vector<int>& support = curvature.support;
  Matrix system = is_matrix_
                      ? Matrix(entries_(support, support))
                      : RowProducts(Matrix(entries_(support, Eigen::all)));
  system.diagonal() += curvature.diagonal;
  for (const Curvature::Bend& bend : curvature.bends) {
    system(bend.positions, bend.positions) -=
        bend.direction.lazyProduct(bend.direction.transpose());
  }
  return Cholesky::Factor(std::move(system));
}

std::optional<Cholesky> Hessian::FactorRowSystem(
    const Curvature& curvature) const {
  const Index rows = entries_.cols();
  Matrix system = Matrix::Identity(rows, rows);
  // Columns are gathered a panel at a time, to stay in the cache.
  Matrix panel(rows, 264);
  Index filled = 0;
  const auto flush = [&] {
    const kernels::Rows view{panel.data(), rows, panel.cols()};
    kernels::AddRowProducts(1, view, view, std::exchange(filled, 0),
                            /*lower=*/true, {system.data(), rows});
  };
  const auto add = [&](const auto& column) {
    panel.col(filled++) = column;
    if (filled == panel.cols()) flush();
  };
  for (Index i = 0; i < curvature.diagonal.size(); ++i) {
    add(entries_.row(curvature.support[i]).transpose() *
        (1 / std::sqrt(curvature.diagonal[i])));
  }
  for (const Curvature::Bend& bend : curvature.bends) {
    const Vector inverse = InverseBend(curvature, bend);
    Vector column = Vector::Zero(rows);
    for (Index i = 0; i < inverse.size(); ++i) {
      column += inverse[i] * entries_.row(curvature.support[bend.positions[i]]);
    }
    add(column);
  }
  flush();
  return Cholesky::Factor(std::move(system));
}

std::optional<Vector> Hessian::SolveNewton(const Curvature& curvature,
                                           const Vector& right) const {
  const std::vector<int>& support = curvature.support;
  const bool by_rows = PrefersRowSystem(curvature);
  const std::optional<Cholesky> factor =
      by_rows ? FactorRowSystem(curvature) : FactorSupportSystem(curvature);
  if (!factor) return std::nullopt;
  Vector solution = Vector::Zero(right.size());
  if (!by_rows) {
    solution(support) = factor->Solve(right(support));
    return solution;
  }
  // The Woodbury identity.
  solution(support) = DivideBy(curvature, right(support));
  const Vector back =
      DotRows(entries_, factor->Solve(SumRows(entries_, solution)));
  solution(support) -= DivideBy(curvature, back(support));
  return solution;
}

double Hessian::Freedom(const Curvature& curvature) const {
  const bool by_rows = PrefersRowSystem(curvature);
  const std::optional<Cholesky> factor =
      by_rows ? FactorRowSystem(curvature) : FactorSupportSystem(curvature);
  if (!factor) return kUndefined;
  const Index size = by_rows ? entries_.cols() : curvature.diagonal.size();
  double freedom = 0;
  for (Index i = 0; i < size; ++i) {
    freedom += 1 - (by_rows ? 1 : curvature.diagonal[i]) *
                       factor->InverseForm(Vector::Unit(size, i));
  }
  if (!by_rows) {
    for (const Curvature::Bend& bend : curvature.bends) {
      Vector direction = Vector::Zero(size);
      direction(bend.positions) = bend.direction;
      freedom += factor->InverseForm(std::move(direction));
    }
  }
  return std::max(freedom, 0.0);
}

}  // namespace bezmap
