#ifndef BEZMAP_CORE_PROBLEM_PROBLEM_H_
#define BEZMAP_CORE_PROBLEM_PROBLEM_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"
#include "core/loss/family.h"
#include "core/penalty/penalty.h"
#include "core/penalty/regularizer.h"
#include "core/problem/loss_model.h"

namespace bezmap {

// The ridge strengths between which solutions change most, as multiples of the
// loss's curvature. A chart spends its room there.
struct RidgeRange {
  double low = 0.02;
  double high = 3;
};

// What a map must know about a built-in problem's data, which it never sees.
struct DataSummary {
  // For each feature or, in a Problem, for each output. A scale of 0 marks a
  // constant column.
  Vector means;
  Vector scales;
  // What was taken off each predictor's target, and what all were then divided
  // by.
  Vector target_means;
  double target_scale = 1;
  // The standard deviation that this left to a target under an identity link.
  double target_spread = 1;
  std::vector<int> fold_sizes;
  // What each fold's rows are worth under their weights, in rows.
  std::vector<double> fold_weights;
  // The same two for all the rows, which splits need not add up to.
  Index rows = 0;
  double effective_rows = 0;
  // The model of intercepts alone, in the user's units. They may be unknown.
  Vector null_intercepts;
  double null_cv_mean = kUndefined;
  std::vector<double> lambda_max;  // For each penalty term.
  double curvature = 1;            // The loss's, at the null model.
  double least_loss = 0;           // That of a perfect fit.
  double huber_delta = 0;          // In the target's units.
  RidgeRange span;
  std::shared_ptr<const LossModel> loss_model;  // May be null.
};

class StandIn;

// A family of problems, one for each weight on the simplex.
struct Problem {
  std::vector<std::string> objective_names;
  std::vector<std::string> output_names;
  // The classes or targets, if each has a linear predictor of its own.
  std::vector<std::string> predictor_names;

  // With terms, objective 0 is a loss and the rest are these. Without, nothing
  // is known about the objectives, and the next four members are unused.
  Penalties penalties;
  std::vector<double> lambda_max;
  // The inverse of the loss's curvature at the null model.
  double step = 1;
  bool wide = false;  // As IsWide says of its data.

  // The size of a typical coefficient, as the penalties measure it. A quadratic
  // term weighs as much as another term at this times its ratio.
  double coefficient_size = 1;

  // If not, samples come without weights, and the fit estimates them.
  bool weights_known = true;

  // Set where solutions are standardized and answers must be converted back.
  std::optional<DataSummary> data;
  // Set if that has an exact model of the loss.
  std::shared_ptr<const StandIn> stand_in;
  // With any threshold in the target's own units.
  std::shared_ptr<const Family> family = MakeGaussian();
  bool has_intercept = true;
  // cv_mean counts rows or pairs, so it jumps where the solution does not.
  bool stepwise_measure = false;
  // With `data`, the bounds in the user's units. Empty without any.
  Vector lower;
  Vector upper;

  Index objectives() const { return std::ssize(objective_names); }
  Index outputs() const { return std::ssize(output_names); }
  Index predictors() const { return family->traits().predictors; }
  bool has_loss() const { return !penalties.terms.empty(); }
  // What lambda is for a ratio of 1 between penalties and loss.
  double lambda_unit() const { return data ? data->target_scale : 1; }
  // The least lambda that people tune, as a share of the greatest: glmnet's.
  double tuning_depth() const { return wide ? 1e-2 : 1e-4; }
  // What the rows are worth under their weights.
  double rows() const { return data ? data->effective_rows : kUndefined; }
  const LossModel* loss_model() const {
    return data ? data->loss_model.get() : nullptr;
  }
};

// InvalidArgument unless `weight` has an entry for each objective, none
// negative, and they sum to 1 within 1e-6.
absl::Status CheckWeight(const Problem& problem, const VectorView& weight);

// InvalidArgument unless the problem has two penalties and 0 <= alpha <= 1.
absl::Status CheckAlpha(const Problem& problem, double alpha);

// The weight (1, r) / (1 + sum r), for ratios r of the penalties to the loss.
Vector WeightOfRatios(const VectorView& ratios);

// The weight for glmnet's lambda and, with two penalties, its alpha.
absl::StatusOr<Vector> WeightOfLambda(const Problem& problem, double lambda,
                                      std::optional<double> alpha);

// The ratios of the penalties to the loss. weight[0] must be positive.
Vector RatiosOf(const VectorView& weight);

// Each term's ratio that counts as a strength of 1. In these units a mix of the
// penalties means the same whatever the units of the data.
Vector UnitRatios(const Problem& problem);

// The least s at which the ratios s * mix are known to hold every penalized
// coefficient at zero. Infinite if there is none.
double NullStrength(const Problem& problem, const VectorView& mix);

// Whether the solution at `weight` is known to be zero without solving.
bool IsKnownNull(const Problem& problem, const VectorView& weight);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_PROBLEM_H_
