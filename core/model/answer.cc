#include "core/model/answer.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bezmap {
namespace {

// -2 loglik + 2k + 2k(k + 1) / (n - k - 1), where k counts the intercept and
// the variance too. Undefined for a saturated model.
double GaussianAicc(double rows, double squared_error, double freedom) {
  const double k = freedom + 2;
  // The margin keeps epsilon's slight shrinkage from admitting n - k - 1 = 0.
  if (!(rows - k - 1 > 1e-3)) return kUndefined;
  return rows * (std::log(2 * std::numbers::pi * squared_error) + 1) + 2 * k +
         2 * k * (k + 1) / (rows - k - 1);
}

}  // namespace

CrossValidation Summarize(const Problem& problem, const Vector& fold_losses) {
  const Index folds = fold_losses.size();
  if (folds == 0) return {};
  Vector shares = Vector::Ones(folds);
  if (problem.data) {
    std::ranges::copy(problem.data->fold_sizes, shares.begin());
  }
  shares /= shares.sum();
  const double mean = shares.dot(fold_losses);
  const double variance =
      shares.dot((fold_losses.array() - mean).square().matrix());
  return {mean, std::sqrt(variance / static_cast<double>(folds - 1))};
}

void FinishAnswer(const Problem& problem, double freedom, Answer& answer) {
  const Vector& weight = answer.weight;
  if (problem.has_loss()) {
    const double penalty = weight.tail(weight.size() - 1).sum();
    answer.lambda = weight[0] > 0 ? penalty / weight[0] * problem.lambda_unit()
                                  : kUndefined;
    answer.alpha =
        weight.size() == 3 && penalty > 0 ? weight[1] / penalty : kUndefined;
  }
  if (problem.data) {
    const ColumnScales& columns = problem.data->columns;
    const double unit = problem.data->target_scale;
    // Adding zero turns a negative zero into a plain one.
    answer.solution =
        (columns.scales.array() > 0)
            .select(
                answer.solution.array() * unit / columns.scales.array() + 0.0,
                0);
    answer.intercept = columns.target_mean + answer.intercept * unit -
                       answer.solution.dot(columns.means);
    // Losses below rounding all count as the same perfect fit.
    const double loss = std::max(answer.objectives[0], 1e-16);
    answer.aicc = GaussianAicc(problem.rows(), 2 * loss * unit * unit, freedom);
  }
  answer.nonzero = static_cast<int>((answer.solution.array() != 0).count());
  answer.selected = problem.penalties.groups.empty()
                        ? answer.nonzero
                        : CountSelected(problem.penalties, answer.solution);
}

Answer AnswerOf(const Problem& problem, const Sample& sample) {
  const CrossValidation validation = Summarize(problem, sample.fold_losses);
  Answer answer{.weight = sample.task.weight,
                .intercept = sample.intercept,
                .solution = sample.solution,
                .objectives = sample.objectives,
                .cv_mean = validation.mean,
                .cv_se = validation.se,
                .exact = true};
  FinishAnswer(problem, sample.freedom, answer);
  return answer;
}

}  // namespace bezmap
