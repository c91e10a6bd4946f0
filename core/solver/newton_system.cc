#include "core/solver/newton_system.h"

#include <cmath>
#include <utility>

#include "core/base/cholesky.h"
#include "core/base/random.h"
#include "core/solver/methods.h"

namespace bezmap {
namespace {

// Far more than a system that is worth iterating on needs.
constexpr int kMaxIterations = 3000;
// These leave the trace within about sqrt(trace) / 4, so each is solved
// roughly.
constexpr int kTraceProbes = 6;
constexpr double kProbeTolerance = 1e-3;

// Factors `system` + D.
std::optional<Cholesky> FactorWith(const Curvature& curvature, Matrix system) {
  system.diagonal() += curvature.diagonal;
  for (const Curvature::Link& link : curvature.links)
    system(link.to, link.from) += link.value;
  for (const Curvature::RankOneTerm& term : curvature.rank_one_terms) {
    system(term.positions, term.positions) -=
        term.direction.lazyProduct(term.direction.transpose());
  }
  return Cholesky::Factor(system);
}

// Conjugate gradients, preconditioned by the diagonal and the links.
Vector SolveIteratively(const Hessian& hessian, const Curvature& curvature,
                        Vector right, double tolerance) {
  Vector own = hessian.DiagonalAt(curvature.support);
  if (!curvature.starts.empty())
    own = curvature.Reduce(own.cwiseProduct(curvature.basis));
  const ChainSolver preconditioner(own + curvature.diagonal, curvature.links);
  Vector solution = Vector::Zero(right.size());
  Vector direction = solution;
  double fit_before = 1;
  for (int i = 0; i < kMaxIterations && right.norm() > tolerance; ++i) {
    const Vector guess = preconditioner.Solve(right);
    const double fit = guess.dot(right);
    direction = guess + fit / std::exchange(fit_before, fit) * direction;
    const Vector product =
        hessian.ReducedTimes(curvature, direction) + curvature.Times(direction);
    const double length = fit / direction.dot(product);
    if (!std::isfinite(length) || length <= 0) break;
    solution += length * direction;
    right -= length * product;
  }
  return solution;
}

// Hutchinson 1989, "A stochastic estimator of the trace of the influence matrix
// for Laplacian smoothing splines". A feature has the same signs at every
// weight, so the estimate's error changes smoothly.
double EstimateTrace(const Hessian& hessian, const Curvature& curvature,
                     const std::vector<int>& features) {
  double sum = 0;
  for (int probe = 0; probe < kTraceProbes; ++probe) {
    Vector signs(curvature.size());
    Random random(probe);
    Vector by_feature(features.back() + 1);
    for (double& sign : by_feature) sign = 2 * random.Below(2) - 1;
    for (Index b = 0; b < signs.size(); ++b) {
      const Index first = curvature.starts.empty() ? b : curvature.starts[b];
      signs[b] = by_feature[features[curvature.support[first]]];
    }
    const Vector product = hessian.ReducedTimes(curvature, signs);
    sum += signs.dot(SolveIteratively(hessian, curvature, product,
                                      kProbeTolerance * product.norm()));
  }
  return sum / kTraceProbes;
}

}  // namespace

std::optional<Vector> SolveNewtonSystem(Hessian& hessian,
                                        const Curvature& curvature,
                                        const Vector& right, double tolerance,
                                        SolveSummary& summary) {
  const Method method = ChooseLinearSolver(hessian, curvature);
  summary.Count(method);
  if (method == Method::kRowCholesky)
    return hessian.SolveByRows(curvature, right);
  if (method == Method::kElimination)
    return hessian.SolveByElimination(curvature, right);
  Vector reduced = curvature.Reduce(right);
  if (method == Method::kConjugateGradients)
    return curvature.Expand(
        SolveIteratively(hessian, curvature, std::move(reduced), tolerance),
        hessian.size());
  const std::optional<Cholesky> factor =
      FactorWith(curvature, hessian.ReducedMatrix(curvature));
  if (!factor) return std::nullopt;
  return curvature.Expand(factor->Solve(std::move(reduced)), hessian.size());
}

double DegreesOfFreedom(Hessian& hessian, const Curvature& curvature,
                        const std::vector<int>& features) {
  if (curvature.size() == 0) return 0;
  const Method method = ChooseTraceMethod(hessian, curvature);
  if (method == Method::kRowCholesky) return hessian.TraceByRows(curvature);
  if (method == Method::kElimination)
    return hessian.TraceByElimination(curvature);
  if (method == Method::kConjugateGradients)
    return EstimateTrace(hessian, curvature, features);
  const std::optional<Cholesky> factor =
      FactorWith(curvature, hessian.ReducedMatrix(curvature));
  if (!factor) return kUndefined;
  // size - trace(inverse(H + D) D).
  const Matrix inverse = factor->InverseLower();
  auto freedom = static_cast<double>(curvature.size());
  for (const auto& row : inverse.rowwise())
    freedom -= row.dot(curvature.Times(row));
  return std::max(freedom, 0.0);
}

}  // namespace bezmap
