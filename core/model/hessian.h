#ifndef BEZMAP_CORE_MODEL_HESSIAN_H_
#define BEZMAP_CORE_MODEL_HESSIAN_H_

#include <optional>
#include <utility>

#include "core/base/linear.h"
#include "core/base/matrix.h"
#include "core/model/regularizer.h"

namespace bezmap {

// A loss's Hessian H on some features. It is held as a matrix or, where there
// are more features than rows, as H = Z Z' with a row of Z for each feature.
// Not thread-safe: it keeps what one Newton system shares with the next.
class Hessian {
 public:
  static Hessian FromMatrix(Matrix matrix) { return {std::move(matrix), true}; }
  static Hessian FromFactor(Matrix factor);

  bool is_matrix() const { return is_matrix_; }
  // H if is_matrix(), and Z if not.
  const Matrix& entries() const { return entries_; }

  Vector Times(const Vector& vector) const;
  // Only these entries of the product.
  Vector Times(const Vector& vector, const std::vector<int>& entries) const;

  // Solves (H + D) x = right on the curvature D's support; x is zero elsewhere.
  // Empty if rounding has made the system indefinite.
  std::optional<Vector> SolveNewton(const Curvature& curvature,
                                    const Vector& right);

  // trace(inverse(H + D) H) on the support: the effective degrees of freedom
  // (Vaiter et al. 2012, "The degrees of freedom of the group lasso").
  double Freedom(const Curvature& curvature);

 private:
  Hessian(Matrix entries, bool is_matrix)
      : entries_(std::move(entries)), is_matrix_(is_matrix) {}

  // Whether the system with an equation for each row is the cheaper one.
  bool PrefersRowSystem(const Curvature& curvature) const;
  // Factors H + D.
  std::optional<Cholesky> FactorSupportSystem(const Curvature& curvature) const;
  // Factors I + Z' inverse(D) Z.
  std::optional<Cholesky> FactorRowSystem(const Curvature& curvature);
  // Makes row_products_ = Z' diag(weights) Z.
  void Reweigh(Vector weights);

  Matrix entries_;
  bool is_matrix_;
  Matrix row_products_;
  Vector row_weights_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_HESSIAN_H_
