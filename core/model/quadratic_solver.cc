#include "core/model/quadratic_solver.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/base/kernels.h"

namespace bezmap {
namespace {

class QuadraticSolver {
 public:
  QuadraticSolver(Hessian& hessian, const Regularizer& regularizer, Vector beta,
                  Vector gradient, StoppingRule rule)
      : hessian_(hessian),
        regularizer_(regularizer),
        rule_(rule),
        beta_(std::move(beta)),
        gradient_(std::move(gradient)) {}

  Vector Solve() && {
    if (Descend() || Polish()) return std::move(beta_);
    linear_ = gradient_ - hessian_.Times(beta_);
    dual_ = beta_;
    dual_gradient_ = gradient_;
    // Empirical, for columns of unit variance: small steps are easy to solve,
    // large ones get far.
    double step = 30;
    for (int outer = 0; outer < 40; ++outer) {
      ProximalStep(step);
      if (Polish()) break;
      step = std::min(step * 4, 1e9);
    }
    return std::move(beta_);
  }

 private:
  bool Converged() const {
    return regularizer_.Subgradient(beta_, gradient_).norm() <=
           rule_.Bound(beta_);
  }

  // Coordinate descent, for about the cost of one Newton step.
  bool Descend() {
    if (!hessian_.is_matrix()) return false;
    const Matrix& matrix = hessian_.entries();
    const Index sweeps = 3 + matrix.rows() / 6;
    for (Index sweep = 1; sweep <= sweeps; ++sweep) {
      if (regularizer_.groups().empty()) {
        kernels::SweepCoordinates({matrix.data(), matrix.rows(), matrix.cols()},
                                  regularizer_.l1().data(),
                                  regularizer_.ridge().data(), beta_.data(),
                                  gradient_.data());
      } else {
        SweepGroups();
      }
      if (sweep % 4 == 0 && Converged()) return true;
    }
    return false;
  }

  // A proximal gradient step on each group in turn.
  void SweepGroups() {
    const Matrix& matrix = hessian_.entries();
    Vector updated = beta_;
    for (const Regularizer::Group& group : regularizer_.groups()) {
      double bound = 1;  // Gershgorin's, on the block's largest eigenvalue.
      for (const int i : group.members) {
        double sum = 0;
        for (const int j : group.members) sum += std::abs(matrix(i, j));
        bound = std::max(bound, sum);
      }
      for (const int j : group.members) updated[j] -= gradient_[j] / bound;
      regularizer_.ProxGroup(group, 1 / bound, updated);
      for (const int j : group.members) {
        if (updated[j] == beta_[j]) continue;
        kernels::AddScaled(updated[j] - beta_[j], matrix.row(j).data(),
                           gradient_.data(), matrix.cols());
        beta_[j] = updated[j];
      }
    }
  }

  // Newton steps on the support, as long as each halves the residual. True if
  // they reach the minimum.
  bool Polish() {
    Vector subgradient = regularizer_.Subgradient(beta_, gradient_);
    while (true) {
      const double residual = subgradient.norm();
      if (residual <= rule_.Bound(beta_)) return true;
      const Curvature curvature = regularizer_.CurvatureAt(beta_, 0);
      if (!(subgradient(curvature.support).norm() > 0.8 * residual)) {
        return false;
      }
      const std::optional<Vector> step =
          hessian_.SolveNewton(curvature, subgradient);
      if (!step) return false;
      Vector beta = beta_ - *step;
      Vector gradient = gradient_ - hessian_.Times(*step);
      subgradient = regularizer_.Subgradient(beta, gradient);
      if (!(subgradient.norm() < residual / 2)) return false;
      dual_ = beta_ = std::move(beta);
      dual_gradient_ = gradient_ = std::move(gradient);
    }
  }

  // Moves beta to the minimum of q + P + ||b - beta||^2 / (2 step). That is
  // b(v) = prox(beta - step * gradient of q at v) for the v with Hv = Hb(v),
  // and v minimizes a smooth convex dual whose gradient is H (v - b(v)).
  void ProximalStep(double step) {
    const Vector centre = beta_;
    const auto primal = [&](const Vector& gradient) {
      Vector beta = centre - step * gradient;
      regularizer_.Prox(step, beta);
      return beta;
    };
    for (int inner = 0; inner < 40; ++inner) {
      beta_ = primal(dual_gradient_);
      const Curvature curvature = regularizer_.CurvatureAt(beta_, 1 / step);
      const std::vector<int>& support = curvature.support;
      Vector gap = Vector::Zero(beta_.size());
      gap(support) = dual_gradient_(support) - linear_(support) -
                     hessian_.Times(beta_, support);
      const double enough = std::max(2 * (beta_ - centre).norm() / step,
                                     0.1 * rule_.Bound(beta_));
      // The gap off the support costs a product with every feature.
      if (gap.norm() <= enough) {
        gradient_ = hessian_.Times(beta_) + linear_;
        if ((dual_gradient_ - gradient_).norm() <= enough) return;
      }
      const std::optional<Vector> correction =
          hessian_.SolveNewton(curvature, gap);
      if (!correction) break;
      const Vector direction = beta_ + *correction - dual_;
      const Vector change = hessian_.Times(direction);
      const double length = FindLength([&](double t) {
        return change.dot(dual_ + t * direction -
                          primal(dual_gradient_ + t * change));
      });
      dual_ += length * direction;
      dual_gradient_ += length * change;
    }
    gradient_ = hessian_.Times(beta_) + linear_;
  }

  // A length in (0, 1] near the zero of an increasing slope.
  template <typename Slope>
  static double FindLength(Slope slope) {
    const double enough = 0.1 * std::abs(slope(0));
    double low = 0;
    double high = 1;
    if (slope(1) <= enough) return 1;
    for (int halving = 0; halving < 40; ++halving) {
      const double middle = (low + high) / 2;
      const double value = slope(middle);
      if (std::abs(value) <= enough) return middle;
      (value < 0 ? low : high) = middle;
    }
    return high;
  }

  Hessian& hessian_;
  const Regularizer& regularizer_;
  StoppingRule rule_;
  Vector beta_;
  Vector gradient_;  // Of q, at beta_.
  Vector linear_;    // Of q, at zero.
  Vector dual_;
  Vector dual_gradient_;  // Of q, at dual_.
};

}  // namespace

Vector MinimizeQuadratic(Hessian& hessian, const Regularizer& regularizer,
                         Vector beta, Vector gradient, StoppingRule rule) {
  return QuadraticSolver(hessian, regularizer, std::move(beta),
                         std::move(gradient), rule)
      .Solve();
}

}  // namespace bezmap
