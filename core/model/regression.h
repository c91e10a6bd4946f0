#ifndef BEZMAP_CORE_MODEL_REGRESSION_H_
#define BEZMAP_CORE_MODEL_REGRESSION_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/model/dataset.h"
#include "core/model/loss.h"
#include "core/model/penalty.h"
#include "core/model/problem.h"
#include "core/model/sample.h"

namespace bezmap {

// A built-in problem with its data: solves
//
//   argmin w_0 loss(b) + sum_m w_m penalty_m(b) + (epsilon / 2) ||b||^2
//
// for the coefficients b of the standardized columns. Immutable, and so
// thread-safe. A result depends on nothing but the arguments and the
// instruction set.
class Regression {
 public:
  // Unless `standardize`, the target is not scaled and the penalties measure
  // coefficients in the user's units.
  static absl::StatusOr<std::shared_ptr<const Regression>> Create(
      Dataset data, const Penalties& penalties, bool standardize);

  const DataSummary& summary() const { return summary_; }

  // `start` is a guess at the solution, or empty. Fails if the solve on all
  // rows, or on any fold, does not converge.
  absl::StatusOr<Sample> Solve(const Task& task, const Vector& start) const;

 private:
  // The problem on one set of training rows.
  struct Training {
    std::unique_ptr<const Loss> loss;
    Penalties penalties;
    Vector null_gradient;
  };

  Training whole_;
  std::vector<Training> folds_;
  DataSummary summary_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_REGRESSION_H_
