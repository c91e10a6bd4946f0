#include "core/problem/ridge_range.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/solver/proximal_newton.h"

namespace bezmap {
namespace {

// The constants are empirical.
constexpr double kHighOverSteepness = 15;
constexpr std::array kLows = {0.03, 0.008, 0.002, 0.0005};
// Wide data's weak ridges matter only beside a lasso, of this share of
// lambda_max.
constexpr double kLassoShare = 0.1;
// About the weakest ridge that people tune.
constexpr double kWeakest = 4e-5;
// A rough lasso stops short where its columns are alike.
constexpr double kLassoAccuracy = 1e-3;
constexpr double kRidgeAccuracy = 0.1;
// How far the solution at the span's low end may be from that ridge's.
constexpr double kMostLeft = 0.7;
// With a larger Hessian or table, those solves would delay the start.
constexpr Index kMaxProbedValues = 2'250'000;

// The curvature along the gradient, over the typical one.
double Steepness(const Loss& loss, const Iterate& null, double curvature) {
  // A step that moves the predictors by a small share of their range.
  const double length = 1e-4 / (curvature * std::sqrt(null.beta.size()));
  Iterate point{0, -length * null.gradient, null.intercepts};
  loss.Evaluate(std::array{&point});
  const double ratio = (null.gradient - point.gradient).dot(null.gradient) /
                       (length * curvature * null.gradient.squaredNorm());
  return ratio > 1 ? std::min(std::round(ratio), 1e6) : 1;
}

double FindLow(const Loss& loss, const Iterate& null, double curvature,
               double lasso) {
  const Index size = null.beta.size();
  const Penalties net = ForScaledColumns(
      {.terms = {{PenaltyTerm::Kind::kL1}, {PenaltyTerm::Kind::kL2}},
       .factors = Vector::Ones(size)},
      Vector::Ones(size), 1, /*standardize=*/true);
  // A solve that fails only makes for a poorer chart.
  const auto solve = [&](double strength, Iterate start) {
    Regularizer regularizer(net);
    regularizer.SetWeight(Eigen::Vector3d(1, lasso, strength * curvature));
    SolveSummary summary;
    ProximalNewton newton(loss, std::move(regularizer), std::move(start),
                          {1 / curvature, null.gradient.norm(),
                           lasso > 0 ? kLassoAccuracy : kRidgeAccuracy},
                          summary);
    ProximalNewton::Run({&newton, 1}).IgnoreError();
    return newton.point();
  };
  Iterate point = solve(kLows[0], null);
  const Vector weakest = solve(kWeakest, point).beta;
  for (const double low : kLows) {
    point = solve(low, std::move(point));
    if ((point.beta - weakest).norm() <= kMostLeft * weakest.norm()) return low;
  }
  return kLows.back();
}

}  // namespace

RidgeRange FindRidgeRange(const Solver& solver, Index rows) {
  const Loss& loss = solver.loss();
  const Iterate& null = solver.null();
  const double curvature = solver.curvature();
  if (null.gradient.isZero(0)) return {};
  RidgeRange span{kLows[0],
                  kHighOverSteepness * Steepness(loss, null, curvature)};
  const Index size = null.beta.size();
  const bool wide = IsWide(rows, size / loss.family().traits().predictors);
  if (size * std::min(size, rows) <= kMaxProbedValues)
    span.low =
        FindLow(loss, null, curvature,
                wide ? kLassoShare * null.gradient.cwiseAbs().maxCoeff() : 0);
  return span;
}

}  // namespace bezmap
