#ifndef BEZMAP_CORE_PROBLEM_REGRESSION_H_
#define BEZMAP_CORE_PROBLEM_REGRESSION_H_

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/data/dataset.h"
#include "core/loss/loss.h"
#include "core/penalty/penalty.h"
#include "core/problem/problem.h"
#include "core/problem/sample.h"
#include "core/solver/duplicate_columns.h"
#include "core/solver/proximal_newton.h"

namespace bezmap {

// A built-in problem with its data: solves
//
//   argmin w_0 loss(b) + sum_m w_m penalty_m(b) + (ridge / 2) ||b||^2
//
// for the coefficients b of the standardized columns. Immutable, and so
// thread-safe. A result depends on nothing but the arguments and the
// instruction set.
class Regression {
 public:
  struct Options {
    Penalties penalties;
    Family family = Family::kGaussian;
    Measure measure = Measure::kDeviance;
    // If not, the target is not scaled and the penalties measure coefficients
    // in the user's units.
    bool standardize = true;
    // In the target's units. If 0, it is estimated from the data.
    double huber_delta = 0;
    // Penalties::loss_ridge, as a share of the loss's curvature.
    double relative_epsilon = 0;
  };

  // InvalidArgument as from CheckDataset.
  static absl::StatusOr<std::shared_ptr<const Regression>> Create(
      Dataset data, const Options& options);

  const DataSummary& summary() const { return summary_; }

  // On all rows for 0, and otherwise without that fold, counted from 1.
  bool HasConstantTarget(int split) const {
    return splits_[split].constant_target;
  }

  // `start` is a guess at the solution, or empty. Fails if the solve on all
  // rows, or on any fold, does not converge. The folds may have
  // more error than the task allows its solution.
  absl::StatusOr<Sample> Solve(const Task& task, const Vector& start) const;

 private:
  // The problem on one set of training rows.
  struct Split {
    Penalties penalties;
    Vector varies;  // 1 for each feature, or 0 if it is constant.
    Iterate null;
    bool constant_target = false;
    double gradient_scale = 0;
  };

  void Prepare(const FoldedData& data, const Options& options,
               std::unique_ptr<const Loss> loss);
  absl::Status FindLambdaMax();
  absl::StatusOr<double> EstimateHuberDelta(
      const std::shared_ptr<const FoldedData>& data, const Options& options);

  ProximalNewton StartNewton(int split, const Vector& weight,
                             const Vector& beta, double intercept,
                             double accuracy) const;
  // As ProximalNewton::WarmStart, where that suits the data.
  void WarmStart(std::span<ProximalNewton> newtons, const Vector& hint) const;
  // Calls visit with the solution without each fold.
  absl::Status SolveFolds(const Vector& weight, const ProximalNewton& whole,
                          double accuracy,
                          absl::FunctionRef<void(const Iterate&)> visit) const;

  std::unique_ptr<const Loss> loss_;
  std::shared_ptr<const WideSolver> wide_solver_;  // Null unless it suits.
  std::vector<Split> splits_;                      // As numbered in FoldedData.
  DuplicateColumns duplicates_;
  DataSummary summary_;
  Measure measure_ = Measure::kDeviance;
  double loss_constant_ = 0;  // What RowLoss leaves out.
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_REGRESSION_H_
