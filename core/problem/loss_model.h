#ifndef BEZMAP_CORE_PROBLEM_LOSS_MODEL_H_
#define BEZMAP_CORE_PROBLEM_LOSS_MODEL_H_

#include <vector>

#include "absl/status/status.h"
#include "core/base/matrix.h"

namespace bezmap {

// A quadratic model of a built-in problem's loss. It tells much more about the
// data than solutions do; docs/mathematics.md says what.
struct LossModel {
  // The limits: on coefficients, and on the numbers in `folds`.
  static constexpr Index kMaxCoefficients = 500;
  static constexpr Index kMaxFoldValues = 500'000;
  // The moments of fewer rows would come close to listing them.
  static constexpr int kLeastFoldRows = 5;

  // The loss around one solution, in the solver's units.
  struct Expansion {
    double loss = 0;
    Matrix hessian;
    Matrix intercept_slopes;  // As in Loss.
  };

  // One fold's rows, as least squares sees them. Entries are for the features
  // and then the targets, in the user's units and, with an intercept, less
  // their overall means.
  struct Fold {
    Vector means;
    Matrix factor;  // The covariance is factor' factor.
  };

  // A least-squares loss has these, within the limits, which make it exact.
  std::vector<Fold> folds;

  // Any other has these. The losses descend.
  std::vector<Expansion> expansions;
  Vector null_gradient;

  bool is_exact() const { return !folds.empty(); }
};

// InvalidArgument unless it is finite, and of one kind for these sizes.
absl::Status CheckLossModel(const LossModel& model, Index features,
                            Index predictors, Index folds);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_LOSS_MODEL_H_
