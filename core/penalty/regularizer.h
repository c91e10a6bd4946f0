#ifndef BEZMAP_CORE_PENALTY_REGULARIZER_H_
#define BEZMAP_CORE_PENALTY_REGULARIZER_H_

#include <algorithm>
#include <span>
#include <vector>

#include "core/base/matrix.h"
#include "core/penalty/curvature.h"
#include "core/penalty/penalty.h"

namespace bezmap {

// A smaller share for the loss counts as none: the ratios would overflow.
inline constexpr double kLeastLossWeight = 1e-100;

// All the penalty terms at one weight, divided by the loss's share of it. With
// d the units and v the factors, it is S + P:
//
//   S(b) = smooth * sum over the chain of ((d b)_j - (d b)_k)^2 / 2,
//   P(b) = sum_j (l1_j |b_j| + ridge_j b_j^2 / 2) + sum_g s_g ||(v d b)_g||
//          + fused * sum over the chain of |(d b)_j - (d b)_k|,
//
// and P is infinite outside the bounds. S is handled with the loss, by its
// gradient, and P by its proximal operator. Solvers and maps see only this.
class Regularizer {
 public:
  struct Group {
    std::vector<int> members;
    double strength = 0;
  };

  // `penalties` come from ForScaledColumns, and must outlive calls of
  // SetWeight, which must come first.
  explicit Regularizer(const Penalties& penalties);

  // A weight without loss counts as one without penalties, since its solution
  // is known. Does not allocate.
  void SetWeight(const VectorView& weight);

  // The same on these features alone. They must not split a group, or the chain
  // if is_chained().
  Regularizer Restrict(const std::vector<int>& features) const;

  // Lets the first of some features with equal or opposite columns stand for
  // their sum, and holds the others at zero. It must be IsSeparable.
  void Merge(const std::vector<int>& copies);

  // Adds to each run of `count` coefficients the number that makes P least, if
  // P is separable and has no bounds.
  void ShiftToLeast(Index count, Vector& beta) const;

  const Vector& ridge() const { return ridge_; }
  const Vector& l1() const { return l1_; }
  // Empty unless some group has strength.
  std::span<const Group> groups() const {
    return grouped_ ? std::span(groups_) : std::span<const Group>();
  }
  double smooth() const { return smooth_; }
  bool is_chained() const { return fused_ > 0 || smooth_ > 0; }
  bool IsSeparable() const { return !grouped_ && !is_chained(); }
  bool IsQuadratic() const {
    return !grouped_ && fused_ == 0 && lower_.size() == 0 && l1_.isZero(0);
  }
  // How large rounding may leave a subgradient at `beta`.
  double Rounding(const Vector& beta, double step) const;

  void KeepWithinBounds(Eigen::Ref<Vector> beta) const {
    if (lower_.size() > 0) beta = beta.cwiseMax(lower_).cwiseMin(upper_);
  }

  // The bound that a coefficient meets by moving this way.
  double BoundToward(int j, double way) const {
    if (lower_.size() == 0) return way > 0 ? kInfinity : -kInfinity;
    return way > 0 ? upper_[j] : lower_[j];
  }
  // Whether P is smooth in this coefficient.
  bool IsFree(int j, double beta) const;

  // P.
  double Value(const Vector& beta) const;
  // Adds `factor` times the gradient of S.
  void AddSmoothGradient(double factor, const VectorView& beta,
                         Eigen::Ref<Vector> sum) const;
  // The inverse of the curvature of loss + S, given that of the loss.
  double StepWithSmooth(double step) const {
    return step / (1 + 2 * step * smooth_ * unit_square_);
  }

  // Replaces z by argmin_b ||b - z||^2 / (2 step) + P(b).
  void Prox(double step, Eigen::Ref<Vector> z) const;
  // The same for one group's entries, leaving the others alone.
  void ProxGroup(const Group& group, double step, Eigen::Ref<Vector> z) const;
  // Without groups or fusion: argmin_b curvature b^2 / 2 - pull b + P_j(b).
  double ProxOne(int j, double pull, double curvature) const {
    const double b =
        (pull - std::clamp(pull, -l1_[j], l1_[j])) / (curvature + ridge_[j]);
    return lower_.size() > 0 ? std::clamp(b, lower_[j], upper_[j]) : b;
  }

  // The trace of the Jacobian of Prox where it gives `beta`: the degrees of
  // freedom that orthonormal columns would have.
  double ProxTrace(double step, const VectorView& beta) const;

  // The shortest subgradient of the objective, all but exactly, given the
  // gradient of loss + S and the loss's `step`. It is zero only at the minimum,
  // and its norm is the KKT residual.
  Vector Subgradient(const Vector& beta, const Vector& gradient,
                     double step) const;

  // Without a chain, how strongly each feature pulls away from zero, beyond
  // what P holds back. Infinite for nonzeros. A group's members share one
  // value.
  Vector KktViolation(const Vector& beta, const Vector& gradient) const;

  // The Hessian of S + P + shift ||b||^2 / 2 at `beta`.
  Curvature CurvatureAt(const Vector& beta, double shift) const;

 private:
  Regularizer() = default;

  double NormOf(const Group& group, const VectorView& beta) const;
  void ShrinkGroup(const Group& group, double step, Eigen::Ref<Vector> z) const;
  void ProxChain(double step, Eigen::Ref<Vector> z) const;

  // The same without S. `direction` gets each feature's, or -1 if it is held.
  Curvature CurvatureOfP(const Vector& beta, double shift,
                         std::vector<int>& direction) const;
  void FindDirections(const Vector& beta, Curvature& curvature,
                      std::vector<int>& direction) const;

  const Penalties* penalties_ = nullptr;
  Vector units_;
  Vector scales_;  // Units times factors.
  Vector lower_;
  Vector upper_;
  std::vector<int> chain_;
  double unit_square_ = 0;  // The mean over the chain.
  Vector l1_;
  Vector ridge_;
  std::vector<Group> groups_;
  bool grouped_ = false;
  double fused_ = 0;
  double smooth_ = 0;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PENALTY_REGULARIZER_H_
