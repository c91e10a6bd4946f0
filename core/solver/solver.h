#ifndef BEZMAP_CORE_SOLVER_SOLVER_H_
#define BEZMAP_CORE_SOLVER_SOLVER_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/loss/loss.h"
#include "core/penalty/penalty.h"
#include "core/solver/duplicate_columns.h"
#include "core/solver/proximal_newton.h"
#include "core/solver/summary.h"

namespace bezmap {

// Minimizes a loss plus penalties, on all rows and without each fold, for the
// coefficients of the standardized columns. Immutable, and so thread-safe. A
// result depends on nothing but the arguments and the instruction set.
class Solver {
 public:
  struct Options {
    Penalties penalties;  // In the user's units.
    // In the units of the data's target, as it has been scaled.
    std::shared_ptr<const Family> family;
    Measure measure = Measure::kDeviance;
    // If not, the penalties measure coefficients in the user's units.
    bool standardize = true;
    // Penalties::loss_ridge, as a share of the loss's curvature.
    double relative_epsilon = 0;
  };

  Solver(std::shared_ptr<const FoldedData> data, const Options& options);

  const Loss& loss() const { return *loss_; }
  // On all rows: the penalties, the loss at zero, and its typical curvature.
  const Penalties& penalties() const { return splits_[0].penalties; }
  const Iterate& null(int split = 0) const { return splits_[split].null; }
  double curvature() const { return curvature_; }

  // LambdaMax of each term, at the fit of the unpenalized features.
  absl::StatusOr<std::vector<double>> FindLambdaMax() const;

  // These fail if a solve does not converge. `accuracy` is as in
  // ProximalNewton, and `start` a guess at the solution, or empty.
  absl::StatusOr<ProximalNewton> SolveWhole(const Vector& weight,
                                            const Vector& start,
                                            double accuracy,
                                            SolveSummary& summary) const;
  // Calls visit with the solution without each fold, from several threads.
  absl::Status SolveFolds(const Vector& weight, const ProximalNewton& whole,
                          double accuracy, SolveSummary& summary,
                          absl::FunctionRef<void(const Iterate&)> visit) const;

 private:
  // The problem on one set of training rows.
  struct Split {
    Penalties penalties;
    Vector varies;  // 1 for each feature, or 0 if it is constant.

    Iterate null;
    double gradient_scale = 0;
    DuplicateColumns duplicates;
    // The later splits that have the same training rows.
    std::vector<int> alike;
  };

  Regularizer RegularizerAt(const Vector& weight, int split) const;
  ProximalNewton Start(const Vector& weight, Iterate start, double accuracy,
                       SolveSummary& summary) const;
  // `hint` is as in WideSolver.
  absl::Status Run(const Vector& weight, std::span<ProximalNewton> newtons,
                   const Vector& hint) const;

  std::shared_ptr<const FoldedData>
      data_;  // Null if the loss has no need of it.
  std::unique_ptr<const Loss> loss_;
  std::shared_ptr<const WideSolver> wide_solver_;  // Null unless it suits.
  std::vector<int> trained_;   // The splits after the first that need a solve.
  std::vector<Split> splits_;  // As numbered in FoldedData.

  double curvature_ = 1;
  Index folds_per_batch_ = 1;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_SOLVER_SOLVER_H_
