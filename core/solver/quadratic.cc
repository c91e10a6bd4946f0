#include "core/solver/quadratic.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/solver/methods.h"
#include "core/solver/newton_system.h"

namespace bezmap {
namespace {

// The augmented Lagrangian's steps, over the inverse curvature. Small ones are
// easy to solve and large ones get far; the figures are empirical.
constexpr double kFirstProximalStep = 30;
constexpr double kProximalStepGrowth = 4;
constexpr double kLargestProximalStep = 1e9;
// Of each loop, which real problems end in a fraction of this.
constexpr int kMaxSteps = 40;
// Wrong guesses often right themselves, if they are this few and this near.
constexpr int kWrongGuesses = 3;
constexpr double kNearGuess = 0.3;
// How far an iterative solve lowers a Newton system's residual.
constexpr double kForcing = 0.01;

class QuadraticSolver {
 public:
  QuadraticSolver(const Quadratic& problem, QuadraticPoint start)
      : problem_(problem),
        regularizer_(problem.regularizer),
        point_(std::move(start)) {}

  Vector Solve() && {
    if (UsesCoordinateDescent(problem_.hessian, regularizer_)) {
      QuadraticPoint trial = point_;
      if (DescendCoordinates(problem_, trial)) return std::move(trial.beta);
      // Steps on groups overshoot until they have learnt their curvature.
      if (IsNoWorse(trial)) point_ = std::move(trial);
    }
    if (ChoosesActiveSet(problem_.hessian, regularizer_,
                         (point_.beta.array() != 0).count()) &&
        UpdateActiveSet(problem_, point_))
      return std::move(point_.beta);
    if (FinishByNewton()) return std::move(point_.beta);
    dual_ = point_;

    double step = kFirstProximalStep *
                  regularizer_.StepWithSmooth(problem_.step) / problem_.step;
    for (int outer = 0; outer < kMaxSteps; ++outer) {
      QuadraticPoint before = point_;
      const bool solved = ProximalStep(step * problem_.step);
      // A step that was too hard to solve may have gone anywhere.
      if (!solved) {
        const QuadraticPoint trial = std::exchange(point_, std::move(before));
        if (IsNoWorse(trial)) point_ = trial;
        dual_ = point_;
      }
      if (FinishByNewton()) break;
      step = solved ? std::min(step * kProximalStepGrowth, kLargestProximalStep)
                    : step / kProximalStepGrowth;
    }
    return std::move(point_.beta);
  }

 private:
  double ResidualOf(const QuadraticPoint& point) const {
    return regularizer_.Subgradient(point.beta, point.gradient, problem_.step)
        .norm();
  }

  // The gradient of q + S at `beta` on some entries, from a nearby point's.
  Vector GradientAt(const Vector& beta, const QuadraticPoint& near,
                    const std::vector<int>& entries) const {
    const Vector way = beta - near.beta;
    Vector gradient = near.gradient;
    regularizer_.AddSmoothGradient(1, way, gradient);
    return gradient(entries) + problem_.hessian.ProductEntries(
                                   problem_.hessian.ImageOf(way), entries);
  }

  // A proximal gradient step guesses which coefficients are free, and a Newton
  // step solves for those (Hintermueller, Ito and Kunisch 2002, "The
  // primal-dual active set strategy as a semismooth Newton method").
  std::optional<QuadraticPoint> NewtonStep(const QuadraticPoint& from,
                                           double residual) const {
    const double length = regularizer_.StepWithSmooth(problem_.step);
    const Vector pushed = from.beta - length * from.gradient;
    Vector beta = pushed;
    regularizer_.Prox(length, beta);
    const Curvature curvature = regularizer_.CurvatureAt(beta, 0);
    const std::vector<int>& support = curvature.support;
    problem_.summary.Count(Method::kSemismoothNewton);
    const std::optional<Vector> step = SolveNewtonSystem(
        problem_.hessian, curvature,
        GradientAt(beta, from, support) + (pushed - beta)(support) / length,
        std::max(problem_.bound / 2, kForcing * residual), problem_.summary);
    if (!step) return std::nullopt;
    beta -= *step;
    Vector gradient = from.gradient + problem_.Times(beta - from.beta);
    return QuadraticPoint{std::move(beta), std::move(gradient)};
  }

  // Where the problem is nearly singular, a far-off point may have a small
  // residual.
  bool IsNoWorse(const QuadraticPoint& trial) const {
    if (trial.beta.isApprox(point_.beta, 1e-6)) return true;
    const double before = regularizer_.Value(point_.beta);
    return (trial.beta - point_.beta).dot(trial.gradient + point_.gradient) /
                   2 +
               regularizer_.Value(trial.beta) <=
           before * (1 + 1e-13);
  }

  // Newton steps, as long as they make headway. True if they reach the minimum.
  bool FinishByNewton() {
    double least = ResidualOf(point_);
    double residual = least;
    QuadraticPoint trial = point_;
    for (int patience = kWrongGuesses; least > problem_.bound; --patience) {
      if (patience == 0 || !((trial.beta - point_.beta).norm() <=
                             kNearGuess * point_.beta.norm()))
        return false;
      std::optional<QuadraticPoint> next =
          NewtonStep(trial, std::min(residual, least));
      if (!next) return false;
      trial = *std::move(next);
      residual = ResidualOf(trial);
      if (!(residual <= std::max(least / 2, problem_.bound) &&
            IsNoWorse(trial)))
        continue;
      least = residual;
      dual_ = point_ = trial;
      patience = kWrongGuesses + 1;
    }
    return true;
  }

  // Moves beta to the minimum of q + S + P + ||b - beta||^2 / (2 step). That is
  // b(v) = prox(beta - step * gradient at v) for the v with Hv = Hb(v), and v
  // minimizes a smooth convex dual whose gradient is H (v - b(v)).
  // False if that was not found.
  bool ProximalStep(double step) {
    const Vector centre = point_.beta;
    const Vector linear = point_.gradient - problem_.Times(centre);
    const QuadraticPoint origin{Vector::Zero(centre.size()), linear};
    const auto primal = [&](const Vector& gradient) {
      Vector beta = centre - step * gradient;
      regularizer_.Prox(step, beta);
      return beta;
    };
    Vector& beta = point_.beta;
    for (int inner = 0; inner < kMaxSteps; ++inner) {
      beta = primal(dual_.gradient);
      const Curvature curvature = regularizer_.CurvatureAt(beta, 1 / step);
      const Vector gap = dual_.gradient(curvature.support) -
                         GradientAt(beta, origin, curvature.support);
      const double enough =
          std::max(2 * (beta - centre).norm() / step, 0.1 * problem_.bound);
      // The gap off the support costs a product with every feature.
      if (gap.norm() <= enough) {
        point_.gradient = problem_.Times(beta) + linear;
        if ((dual_.gradient - point_.gradient).norm() <= enough) return true;
      }
      problem_.summary.Count(Method::kAugmentedLagrangian);
      const std::optional<Vector> correction = SolveNewtonSystem(
          problem_.hessian, curvature, gap,
          kForcing * gap.norm() * problem_.step / step, problem_.summary);
      if (!correction) break;
      const Vector direction = beta + *correction - dual_.beta;
      const Vector change = problem_.Times(direction);
      const double length = FindLength([&](double t) {
        return change.dot(dual_.beta + t * direction -
                          primal(dual_.gradient + t * change));
      });
      dual_.beta += length * direction;
      dual_.gradient += length * change;
    }
    point_.gradient = problem_.Times(beta) + linear;
    return false;
  }

  // A length in (0, 1] near the zero of an increasing slope.
  template <typename Slope>
  static double FindLength(Slope slope) {
    const double enough = 0.1 * std::abs(slope(0));
    double low = 0;
    double high = 1;
    if (slope(1) <= enough) return 1;
    for (int halving = 0; halving < kMaxSteps; ++halving) {
      const double middle = (low + high) / 2;
      const double value = slope(middle);
      if (std::abs(value) <= enough) return middle;
      (value < 0 ? low : high) = middle;
    }
    return high;
  }

  const Quadratic& problem_;
  const Regularizer& regularizer_;
  QuadraticPoint point_;
  QuadraticPoint dual_;
};

}  // namespace

Vector MinimizeQuadratic(const Quadratic& problem, QuadraticPoint start) {
  return QuadraticSolver(problem, std::move(start)).Solve();
}

}  // namespace bezmap
