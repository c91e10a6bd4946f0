#ifndef BEZMAP_CORE_SOLVER_PROXIMAL_NEWTON_H_
#define BEZMAP_CORE_SOLVER_PROXIMAL_NEWTON_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/loss/loss.h"
#include "core/penalty/regularizer.h"
#include "core/solver/summary.h"

namespace bezmap {

class WideSolver;

// The minimization of loss + regularizer on one split's rows, by damped
// proximal Newton steps on a growing working set (Lee, Sun and Saunders 2014,
// "Proximal Newton-type methods for minimizing composite functions"):
//
//   b += argmin over d of  gradient' d + d' H d / 2 + regularizer(b + d).
//
// It stops once the KKT residual over all features proves a relative error
// below 1e-7, or is below 1e-10 times the norm of the gradient at zero, and
// less where the loss has flattened. That rule holds on every face of the
// simplex.
class ProximalNewton {
 public:
  // An exact solve's relative error.
  static constexpr double kExactError = 1e-7;

  struct Options {
    double step = 1;            // The inverse of the loss's typical curvature.
    double gradient_scale = 0;  // The norm of the gradient at zero.
    // If positive, it also stops at about this relative error, unproved.
    double accuracy = 0;
  };

  // `loss` and `summary` must outlive it. The regularizer's weight must be set.
  ProximalNewton(const SmoothFunction& loss, Regularizer regularizer,
                 Iterate start, const Options& options, SolveSummary& summary);

  // Gives solves of one accuracy a head start. `hint` is as in WideSolver.
  static void WarmStart(const WideSolver& solver,
                        std::span<ProximalNewton> newtons, const Vector& hint);

  // Has Run finish the solve, however settled WarmStart found it.
  void RequireKktCheck() { settled_ = false; }

  // Runs solves on one loss together, since they can share passes over the
  // data. Internal: the residual of one did not get small enough.
  static absl::Status Run(std::span<ProximalNewton> newtons);

  // Moves a solve that has run to coefficients with the same predictions, under
  // a regularizer that has its minimum there. An exact solve checks that.
  absl::Status MoveToEquivalent(Regularizer regularizer, Vector beta);

  bool is_rough() const { return options_.accuracy > 0; }

  // The next three are for a solve that has run.
  const Iterate& point() const { return point_; }
  double residual() const { return residual_; }
  // The effective degrees of freedom, without the intercept. If `rough`, a
  // Hessian from nearby will do.
  double DegreesOfFreedom(bool rough);

  // The size of the Hessian that it has kept, or 0.
  Index hessian_size() const { return hessian_ ? hessian_->size() : 0; }
  // Starts from the one that `other` has kept.
  void ReuseHessian(const ProximalNewton& other);

 private:
  // The last point that lowered the objective.
  struct AcceptedPoint {
    Vector beta;
    Vector gradient;
    Vector intercepts;
    double objective = kInfinity;
    double residual = kInfinity;
  };

  // Takes in an evaluation of the point. Moves it, unless it is the minimum.
  bool Step();
  bool NeedsGradient() const;
  // The share that the loss has left, at the point, of its curvature or slope
  // at zero. Where classes separate it falls by decades, and so must residuals,
  // while the steps that they call for grow.
  double Steepness() const;
  double TypicalCurvature() const;  // The typical curvature, with the ridge.
  double Bound(double steepness) const;
  bool IsCloseEnough(double bound) const;
  bool HessianCoversSupport() const;
  bool CanKeepHessian(const Vector& subgradient) const;
  // Unless `exact`, it may be only a model for steps.
  void RenewHessian(double damping, bool exact);

  const SmoothFunction& loss_;
  Regularizer regularizer_;
  Options options_;
  SolveSummary& summary_;
  Iterate point_;
  double residual_ = kInfinity;
  bool settled_ = false;  // WarmStart seems to have reached the accuracy.
  AcceptedPoint last_;
  int backtracks_ = 0;    // Since that foothold.
  bool renewed_ = false;  // The last step had a new Hessian.
  double damping_;
  std::vector<int> features_;
  std::shared_ptr<Hessian> hessian_;  // On features_.
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_SOLVER_PROXIMAL_NEWTON_H_
