#include "core/problem/problem.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/status.h"

namespace bezmap {

absl::Status CheckWeight(const Problem& problem, const VectorView& weight) {
  if (weight.size() != problem.objectives()) {
    return Invalid("the weight has ", weight.size(), " entries but needs ",
                   problem.objectives(), " (",
                   absl::StrJoin(problem.objective_names, ", "), ")");
  }
  for (Index m = 0; m < weight.size(); ++m) {
    if (!(weight[m] >= 0) || std::isinf(weight[m])) {
      return Invalid("the weight of ", problem.objective_names[m], " is ",
                     weight[m], " but must be a number from 0 to 1");
    }
  }
  if (std::abs(weight.sum() - 1) > 1e-6) {
    return Invalid("the weight is off the simplex: its entries sum to ",
                   absl::StrFormat("%.9g", weight.sum()), ", not 1");
  }
  return absl::OkStatus();
}

absl::Status CheckAlpha(const Problem& problem, double alpha) {
  if (problem.penalties.terms.size() != 2) {
    return Invalid("alpha mixes two penalties, and this problem has ",
                   problem.penalties.terms.size());
  }
  if (alpha >= 0 && alpha <= 1) return absl::OkStatus();
  return Invalid("alpha is ", alpha, " but must be from 0 to 1");
}

Vector WeightOfRatios(const VectorView& ratios) {
  Vector weight(ratios.size() + 1);
  weight << 1, ratios;
  weight /= weight.sum();
  return weight;
}

Vector RatiosOf(const VectorView& weight) {
  return weight.tail(weight.size() - 1) / weight[0];
}

Vector UnitRatios(const Problem& problem) {
  Vector units(problem.penalties.terms.size());
  for (Index m = 0; const PenaltyTerm& term : problem.penalties.terms)
    units[m++] = term.is_quadratic() ? 1 / problem.coefficient_size : 1;
  return units;
}

absl::StatusOr<Vector> WeightOfLambda(const Problem& problem, double lambda,
                                      std::optional<double> alpha) {
  const size_t terms = problem.penalties.terms.size();
  if (terms < 1 || terms > 2) {
    return Invalid(
        "lambda names a weight only with one or two penalties, and "
        "this problem has ",
        terms, "; give the weight itself");
  }
  const double strength = lambda / problem.lambda_unit();
  if (!(strength >= 0) || std::isinf(strength)) {
    return Invalid("lambda is ", lambda, " but must be finite and at least 0");
  }
  if (!alpha) {
    if (terms == 1) return WeightOfRatios(Vector::Constant(1, strength));
    return Invalid("lambda needs alpha too, to mix ",
                   problem.objective_names[1], " and ",
                   problem.objective_names[2]);
  }
  BEZMAP_RETURN_IF_ERROR(CheckAlpha(problem, *alpha));
  return WeightOfRatios(strength * Eigen::Vector2d(*alpha, 1 - *alpha));
}

double NullStrength(const Problem& problem, const VectorView& mix) {
  double alone = kInfinity;
  // Terms of single groups do it together, if every group has one.
  double together = 0;
  size_t groups = 0;
  for (Index m = 0; m < mix.size(); ++m) {
    const PenaltyTerm& term = problem.penalties.terms[m];
    const double needed =
        mix[m] > 0 ? problem.lambda_max[m] / mix[m] : kInfinity;
    if (ZeroesEverything(term)) alone = std::min(alone, needed);
    if (term.kind == PenaltyTerm::Kind::kOneGroup) {
      together = std::max(together, needed);
      ++groups;
    }
  }
  const bool covered = groups > 0 && groups == problem.penalties.groups.size();
  return covered ? std::min(alone, together) : alone;
}

bool IsKnownNull(const Problem& problem, const VectorView& weight) {
  if (!problem.has_loss()) return false;
  if (weight[0] < kLeastLossWeight) return true;
  return !problem.penalties.has_unpenalized &&
         NullStrength(problem, weight.tail(weight.size() - 1)) * weight[0] <= 1;
}

}  // namespace bezmap
