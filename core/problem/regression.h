#ifndef BEZMAP_CORE_PROBLEM_REGRESSION_H_
#define BEZMAP_CORE_PROBLEM_REGRESSION_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/data/dataset.h"
#include "core/problem/problem.h"
#include "core/problem/sample.h"
#include "core/problem/spec.h"

namespace bezmap {

class ProximalNewton;
class Solver;

// InvalidArgument unless the data passes CheckValues, its target suits the
// family, and each of its folds can be scored and leaves enough to train on.
absl::Status CheckDataset(const Dataset& data, const Family& family,
                          Measure measure);

// A built-in problem with its data: solves
//
//   argmin w_0 loss(b) + sum_m w_m penalty_m(b) + (ridge / 2) ||b||^2
//
// for the coefficients b of the standardized columns, with the ridge that
// Penalties describes. Immutable, and so thread-safe.
class Regression {
 public:
  // InvalidArgument names what is wrong with the spec or the data.
  static absl::StatusOr<std::shared_ptr<const Regression>> Create(
      Dataset data, const RegressionSpec& spec);

  // How much a session is told about the data. Each includes those before it.
  enum class Detail { kForSelection, kForMap, kWithLossModel };

  // All but the first take some solves.
  DataSummary Summary(Detail detail) const;
  // On all rows for 0, and otherwise without that fold, counted from 1.
  bool HasConstantTarget(int split) const { return constant_targets_[split]; }

  // `start` is a guess at the solution, or empty. Fails if the solve on all
  // rows, or on any fold, does not converge. The folds may have more error than
  // the task allows its solution. The summary's time is left to the caller.
  absl::StatusOr<Sample> Solve(const Task& task, const Vector& start) const;

 private:
  absl::Status CrossValidate(const ProximalNewton& whole, Sample& sample) const;

  std::shared_ptr<const Solver> solver_;
  DataSummary summary_;
  std::vector<bool> constant_targets_;
  RegressionSpec spec_;
  bool has_folds_ = true;
  double loss_constant_ = 0;  // Family::Constant.
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_REGRESSION_H_
