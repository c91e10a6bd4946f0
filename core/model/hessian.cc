#include "core/model/hessian.h"

#include <algorithm>
#include <cmath>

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

Vector Hessian::Times(const Vector& vector,
                      const std::vector<int>& entries) const {
  const Vector sum = SumRows(entries_, vector);
  return is_matrix_ ? Vector(sum(entries)) : DotRows(entries_, entries, sum);
}

bool Hessian::PrefersRowSystem(const Curvature& curvature) const {
  return !is_matrix_ && 3 * curvature.diagonal.size() > 2 * entries_.cols();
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

void Hessian::Reweigh(Vector weights) {
  // From one Newton step to the next few features come or go, and the rest keep
  // their weight or all change it alike.
  if (row_weights_.size() > 0) {
    Index kept = 0;
    weights.cwiseProduct(row_weights_).maxCoeff(&kept);
    const double scale = weights[kept] * row_weights_[kept] > 0
                             ? weights[kept] / row_weights_[kept]
                             : 0;
    const Vector change = weights - scale * row_weights_;
    const Vector real =
        (change.array().abs() > 1e-13 * weights.array()).select(change, 0);
    if ((real.array() != 0).count() < (weights.array() != 0).count()) {
      row_products_ *= scale;
      AddOuterProducts(entries_, real, row_products_);
      row_weights_ = std::move(weights);
      return;
    }
  }
  row_products_.setZero(entries_.cols(), entries_.cols());
  AddOuterProducts(entries_, weights, row_products_);
  row_weights_ = std::move(weights);
}

std::optional<Cholesky> Hessian::FactorRowSystem(const Curvature& curvature) {
  Vector weights = Vector::Zero(entries_.rows());
  weights(curvature.support) = curvature.diagonal.cwiseInverse();
  Reweigh(std::move(weights));
  Matrix system = row_products_;
  system.diagonal().array() += 1;
  Matrix bent = Matrix::Zero(std::ssize(curvature.bends), entries_.cols());
  for (Index b = 0; b < bent.rows(); ++b) {
    const Curvature::Bend& bend = curvature.bends[b];
    const Vector inverse = InverseBend(curvature, bend);
    for (Index i = 0; i < inverse.size(); ++i) {
      bent.row(b) +=
          inverse[i] * entries_.row(curvature.support[bend.positions[i]]);
    }
  }
  AddOuterProducts(bent, Vector::Ones(bent.rows()), system);
  return Cholesky::Factor(std::move(system));
}

std::optional<Vector> Hessian::SolveNewton(const Curvature& curvature,
                                           const Vector& right) {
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
  solution(support) -= DivideBy(
      curvature,
      DotRows(entries_, support, factor->Solve(SumRows(entries_, solution))));
  return solution;
}

double Hessian::Freedom(const Curvature& curvature) {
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
