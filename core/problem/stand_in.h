#ifndef BEZMAP_CORE_PROBLEM_STAND_IN_H_
#define BEZMAP_CORE_PROBLEM_STAND_IN_H_

#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "core/problem/regression.h"

namespace bezmap {

// Solves a least-squares problem without its data, from an exact LossModel. It
// makes up rows that have each fold's moments, and so the same solutions and
// held-out errors. Thread-safe.
class StandIn {
 public:
  // `summary` must have such a model.
  StandIn(RegressionSpec spec, const DataSummary& summary);

  // As Regression::Solve. The first call sets the solver up.
  absl::StatusOr<Sample> Solve(const Task& task, const Vector& start) const;

 private:
  Dataset MakeRows() const;

  RegressionSpec spec_;
  std::shared_ptr<const LossModel> model_;
  std::vector<double> fold_weights_;
  mutable std::once_flag set_up_;
  mutable absl::StatusOr<std::shared_ptr<const Regression>> regression_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_STAND_IN_H_
