#ifndef BEZMAP_CORE_MODEL_SOLVER_H_
#define BEZMAP_CORE_MODEL_SOLVER_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/model/loss.h"
#include "core/model/regularizer.h"

namespace bezmap {

class WideSolver;

// The minimization of loss + regularizer on one training's rows, by damped
// proximal Newton steps on a growing working set.
//
// It stops once the KKT residual over all features proves a relative error
// below 1e-7, or is below 1e-10 times the norm of the gradient at zero. That
// rule holds on every face of the simplex.
class Descent {
 public:
  struct Options {
    double step = 1;            // The inverse of the loss's typical curvature.
    double gradient_scale = 0;  // The norm of the gradient at zero.
    // If positive, it also stops at about this relative error, unproved.
    double accuracy = 0;
  };

  // `loss` must outlive the descent. The regularizer's weight must be set.
  Descent(const Loss& loss, Regularizer regularizer, Iterate start,
          const Options& options);

  // Gives descents of one accuracy a head start. `hint` is as in WideSolver.
  static void Approach(const WideSolver& solver, std::span<Descent> descents,
                       const Vector& hint);

  // Has Run finish the descent, however settled Approach found it.
  void Doubt() { settled_ = false; }

  // Runs descents on one loss together, since they can share passes over the
  // data. Internal: the residual of one did not get small enough.
  static absl::Status Run(std::span<Descent> descents);

  // The next three are for a descent that has run.
  const Iterate& point() const { return point_; }
  double residual() const { return residual_; }
  // The effective degrees of freedom, without the intercept.
  double Freedom();

  // Starts from the Hessian that `other` ended with, if that is a bargain.
  void Borrow(const Descent& other);

 private:
  // The last point that lowered the objective.
  struct Foothold {
    Vector beta;
    double intercept = 0;
    double objective = kInfinity;
    double residual = kInfinity;
  };

  // Takes in an evaluation of the point. Moves it, unless it is the minimum.
  bool Step();
  bool NeedsGradient() const;
  double Stiffness() const;  // The typical curvature, with the ridge.
  double Bound() const;
  bool IsCloseEnough(double bound) const;
  bool CanKeepHessian(const Vector& subgradient) const;
  void RenewHessian(double damping);

  const Loss& loss_;
  Regularizer regularizer_;
  Options options_;
  Iterate point_;
  double residual_ = kInfinity;
  bool settled_ = false;  // Approach seems to have reached the accuracy.
  Foothold last_;
  int retreats_ = 0;  // Since that foothold.
  double damping_;
  std::vector<int> features_;
  std::shared_ptr<Hessian> hessian_;  // On features_.
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_SOLVER_H_
