#include "core/map/objective_model.h"

#include "Eigen/LU"
#include "core/base/linear.h"

namespace bezmap {
namespace {

Matrix HessianAt(const ObjectiveModel& model, const VectorView& weight) {
  const Index size = model.centre.size();
  return SumRows(model.hessians, weight / weight.sum())
      .reshaped<Eigen::RowMajor>(size, size);
}

}  // namespace

Vector ObjectiveModel::Encode(const VectorView& weight,
                              const VectorView& solution) const {
  return DotRows(HessianAt(*this, weight), Standardize(solution));
}

Vector ObjectiveModel::Decode(const VectorView& weight,
                              const VectorView& entries) const {
  const Vector standardized =
      HessianAt(*this, weight).partialPivLu().solve(entries);
  return centre + scales.cwiseProduct(standardized);
}

Vector ObjectiveModel::Objectives(const VectorView& solution) const {
  if (quadratics.size() == 0) return Vector::Zero(hessians.rows());
  return DotRows(quadratics, QuadraticTerms(Standardize(solution)));
}

Vector QuadraticTerms(const VectorView& entries) {
  const Index size = entries.size();
  Vector terms(CountQuadraticTerms(size));
  terms.head(size + 1) << 1, entries;
  for (Index j = 0, at = size + 1; j < size; at += size - j++)
    terms.segment(at, size - j) = entries[j] * entries.tail(size - j);
  return terms;
}

}  // namespace bezmap
