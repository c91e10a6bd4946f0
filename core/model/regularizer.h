#ifndef BEZMAP_CORE_MODEL_REGULARIZER_H_
#define BEZMAP_CORE_MODEL_REGULARIZER_H_

#include <utility>
#include <vector>

#include "core/base/matrix.h"
#include "core/model/penalty.h"

namespace bezmap {

// The regularizer's Hessian on the coefficients where it is smooth:
// diag(diagonal) - sum of u u' over the bends.
struct Curvature {
  struct Bend {
    std::vector<int> positions;  // Into `support`.
    Vector direction;            // u, at those positions.
    double slack;  // 1 - u' inverse(diag) u, computed without cancellation.
  };

  std::vector<int> support;
  Vector diagonal;
  std::vector<Bend> bends;
};

// All the penalty terms at one weight, divided by the loss's share of it:
//
//   P(b) = sum_j (l1_j |b_j| + ridge_j b_j^2 / 2) + sum_g s_g ||(d b)_g||,
//
// where d holds the penalty factors. Solvers and maps see only this.
class Regularizer {
 public:
  struct Group {
    std::vector<int> members;
    double strength = 0;
  };

  // `penalties` must outlive calls of SetWeight, which must come first.
  explicit Regularizer(const Penalties& penalties);

  // weight[0], the loss's share, must be positive. Does not allocate.
  void SetWeight(const VectorView& weight);

  // P on these features alone, which must not split a group.
  Regularizer Restrict(const std::vector<int>& features) const;

  const Vector& l1() const { return l1_; }
  const Vector& ridge() const { return ridge_; }
  const std::vector<Group>& groups() const { return groups_; }

  // Replaces z by argmin_b ||b - z||^2 / (2 step) + P(b).
  void Prox(double step, Eigen::Ref<Vector> z) const;

  // The same for one group's entries, leaving the others alone.
  void ProxGroup(const Group& group, double step, Eigen::Ref<Vector> z) const;

  // The trace of the Jacobian of Prox where it gives `beta`: the degrees of
  // freedom that orthonormal columns would have.
  double ProxTrace(double step, const VectorView& beta) const;

  // A short subgradient of loss + P, given the loss's gradient. It is zero
  // exactly at the minimum, and its norm is the KKT residual.
  Vector Subgradient(const Vector& beta, const Vector& gradient) const;

  // How strongly each feature pulls away from zero, beyond what P holds back.
  // Infinite for nonzeros. The members of a group share one value.
  Vector Excess(const Vector& beta, const Vector& gradient) const;

  // The Hessian of P + shift ||b||^2 / 2 at `beta`.
  Curvature CurvatureAt(const Vector& beta, double shift) const;

 private:
  Regularizer() = default;
  double NormOf(const Group& group, const VectorView& beta) const;
  // ||(soft-thresholded gradient / d)_g||, to compare with s_g.
  double PullOn(const Group& group, const Vector& gradient) const;
  void ShrinkGroup(const Group& group, double step, Eigen::Ref<Vector> z) const;

  const Penalties* penalties_ = nullptr;
  Vector factors_;
  Vector l1_;
  Vector ridge_;
  std::vector<Group> groups_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_REGULARIZER_H_
