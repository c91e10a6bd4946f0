#include "core/model/regression.h"

#include <utility>

#include "core/base/status.h"
#include "core/model/gaussian_loss.h"
#include "core/model/regularizer.h"
#include "core/model/solver.h"

namespace bezmap {

absl::StatusOr<std::shared_ptr<const Regression>> Regression::Create(
    Dataset data, const Penalties& penalties, bool standardize) {
  BEZMAP_ASSIGN_OR_RETURN(std::vector<int> fold_sizes, CheckedFoldSizes(data));
  const Index features = data.features();
  if (features != penalties.factors.size()) {
    return Invalid("the data has ", features, " features but the problem has ",
                   penalties.factors.size());
  }
  LossSet losses = MakeGaussianLosses(std::move(data), fold_sizes, standardize);
  const auto prepare = [&](std::unique_ptr<const Loss> loss) {
    Penalties scaled =
        ForScaledColumns(penalties, loss->columns().scales, standardize);
    Vector gradient = loss->Gradient(Vector::Zero(features));
    return Training{std::move(loss), std::move(scaled), std::move(gradient)};
  };
  auto regression = std::make_shared<Regression>();
  regression->whole_ = prepare(std::move(losses.whole));
  for (std::unique_ptr<const Loss>& loss : losses.folds) {
    regression->folds_.push_back(prepare(std::move(loss)));
  }
  const Training& whole = regression->whole_;
  DataSummary& summary = regression->summary_;
  summary = {
      whole.loss->columns(), losses.target_scale, std::move(fold_sizes), {}};
  for (const PenaltyTerm& term : penalties.terms) {
    const double least = LambdaMax(whole.penalties, term, whole.null_gradient);
    // Any larger value is safe too, and a chart needs a positive one.
    summary.lambda_max.push_back(least > 0 ? least * (1 + 1e-12) : 1);
  }
  return regression;
}

absl::StatusOr<Sample> Regression::Solve(const Task& task,
                                         const Vector& start) const {
  const Vector zero = Vector::Zero(whole_.null_gradient.size());
  const bool has_loss = task.weight[0] >= kLeastLossWeight;
  const auto minimize = [&](const Training& training, const Vector& from,
                            double* freedom) -> absl::StatusOr<Solution> {
    if (!has_loss) return Solution{zero, training.null_gradient};
    Regularizer regularizer(training.penalties);
    regularizer.SetWeight(task.weight);
    absl::StatusOr<Solution> solution = Minimize(
        *training.loss, regularizer, from, training.null_gradient.norm());
    if (solution.ok() && freedom != nullptr) {
      *freedom = EffectiveFreedom(*training.loss, regularizer, solution->beta);
    }
    return solution;
  };

  Sample sample{.task = task, .intercept = 0, .freedom = 0};
  BEZMAP_ASSIGN_OR_RETURN(
      Solution whole,
      minimize(whole_, start.size() == zero.size() ? start : zero,
               &sample.freedom));
  sample.solution = std::move(whole.beta);
  sample.gradient = std::move(whole.gradient);
  sample.residual = whole.residual;
  sample.objectives.resize(task.weight.size());
  sample.objectives[0] = whole_.loss->Value(sample.solution);
  for (Index m = 1; const PenaltyTerm& term : whole_.penalties.terms) {
    sample.objectives[m++] = TermValue(whole_.penalties, term, sample.solution);
  }
  if (!task.cross_validate) return sample;
  sample.fold_losses.resize(std::ssize(folds_));
  for (Index f = 0; f < std::ssize(folds_); ++f) {
    BEZMAP_ASSIGN_OR_RETURN(
        const Solution fold,
        At(minimize(folds_[f], sample.solution, nullptr), "fold ", f + 1));
    sample.fold_losses[f] = folds_[f].loss->HeldOutError(fold.beta);
  }
  return sample;
}

}  // namespace bezmap
