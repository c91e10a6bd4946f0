#include "core/problem/answer.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace bezmap {
namespace {

// -2 loglik + 2k + 2k(k + 1) / (n - k - 1), where k counts the intercept and
// any variance too. Undefined for a saturated model.
double Aicc(const Problem& problem, const DataSummary& data, double loss,
            double freedom) {
  const double rows = problem.rows();
  const Family::Traits& traits = problem.family->traits();
  const int intercepts =
      traits.predictors - (traits.link == Family::Link::kSoftmax ? 1 : 0);
  const double k = freedom + (problem.has_intercept ? intercepts : 0) +
                   (traits.has_dispersion ? 1 : 0);
  // Each of several targets is an observation.
  const double spare =
      rows * (traits.least_squares ? traits.targets : 1) - k - 1;
  // The margin keeps epsilon's slight shrinkage from admitting n - k - 1 = 0.
  if (!(spare > 1e-3)) return kUndefined;
  // Losses below rounding all count as the same perfect fit.
  const double gap =
      std::max(loss - data.least_loss, 1e-16 * std::pow(data.target_spread, 2));
  const double deviance = 2 * gap * std::pow(data.target_scale, 2);
  return rows * problem.family->MinusTwoLogLikelihood(loss, data.least_loss,
                                                      deviance) +
         2 * k + 2 * k * (k + 1) / spare;
}

void ToUserIntercepts(const Problem& problem, const DataSummary& data,
                      Answer& answer) {
  Vector& intercepts = answer.intercepts;
  const Index count = intercepts.size();
  intercepts = data.target_means + intercepts * data.target_scale;
  if (count == 1) {
    intercepts[0] -= answer.solution.dot(data.means);
  } else {
    intercepts -= answer.solution.cwiseProduct(data.means)
                      .reshaped(count, problem.outputs() / count)
                      .rowwise()
                      .sum();
  }
  if (problem.family->traits().link == Family::Link::kSoftmax)
    intercepts.array() -= intercepts.mean();
  if (!problem.has_intercept) intercepts.setZero();
}

// Rounding must not part what is fused, or carry anything past its bound.
void ToUserUnits(const Problem& problem, const DataSummary& data,
                 Vector& solution) {
  // Adding zero turns a negative zero into a plain one.
  solution =
      (data.scales.array() > 0)
          .select(
              solution.array() * data.target_scale / data.scales.array() + 0.0,
              0);
  for (double before = 0; const int j : problem.penalties.chain) {
    before = solution[j] = AreFused(solution[j], before) ? before : solution[j];
  }
  for (Index j = 0; j < problem.lower.size(); ++j) {
    for (const double bound : {problem.lower[j], problem.upper[j]}) {
      if (AreFused(solution[j], bound)) solution[j] = bound;
    }
  }
}

}  // namespace

CrossValidation Summarize(const Problem& problem, const Vector& fold_losses) {
  const Index folds = fold_losses.size();
  if (folds == 0) return {};
  Vector shares = Vector::Ones(folds);
  if (problem.data) {
    std::ranges::copy(problem.data->fold_weights, shares.begin());
  }
  shares /= shares.sum();
  const double mean = shares.dot(fold_losses);
  const double variance =
      shares.dot((fold_losses.array() - mean).square().matrix());
  // Holding the same rows out again says nothing new about them.
  auto distinct = static_cast<double>(folds);
  if (problem.data) {
    const std::vector<int>& sizes = problem.data->fold_sizes;
    distinct *=
        std::min(1.0, static_cast<double>(problem.data->rows) /
                          std::accumulate(sizes.begin(), sizes.end(), 0.0));
  }
  return {mean, std::sqrt(variance / std::max(distinct - 1, 1.0))};
}

void NameWeight(const Problem& problem, Answer& answer) {
  const Vector& weight = answer.weight;
  if (problem.has_loss()) {
    const double penalty = weight.tail(weight.size() - 1).sum();
    answer.lambda = weight[0] > 0 ? penalty / weight[0] * problem.lambda_unit()
                                  : kUndefined;
    answer.strength = 0;
    for (Index m = 1; const PenaltyTerm& term : problem.penalties.terms) {
      answer.strength += weight[m++] / weight[0] *
                         (term.is_quadratic() ? problem.coefficient_size : 1);
    }
    answer.alpha =
        weight.size() == 3 && penalty > 0 ? weight[1] / penalty : kUndefined;
  }
}

void FinishAnswer(const Problem& problem, double freedom, Answer& answer) {
  NameWeight(problem, answer);
  answer.selected = CountSelected(problem.penalties, answer.solution);
  if (const std::optional<DataSummary>& data = problem.data) {
    ToUserUnits(problem, *data, answer.solution);
    ToUserIntercepts(problem, *data, answer);
    answer.aicc = Aicc(problem, *data, answer.objectives[0], freedom);
  }
  answer.nonzero = static_cast<int>((answer.solution.array() != 0).count());
}

Answer FiguresOf(const Problem& problem, const Sample& sample) {
  const CrossValidation validation = Summarize(problem, sample.fold_losses);
  Answer answer{
      .weight = sample.task.weight,
      .cv_mean = validation.mean,
      .cv_se = validation.se,
      .cv_deviance = sample.cv_deviance,
      .fold_losses = sample.fold_losses,
      .selected = CountSelected(problem.penalties, sample.ReadSolution()),
      .exact = true};
  NameWeight(problem, answer);
  if (problem.data)
    answer.aicc = Aicc(problem, *problem.data, sample.objectives[0],
                       sample.degrees_of_freedom);
  return answer;
}

Answer AnswerOf(const Problem& problem, const Sample& sample) {
  Answer answer = FiguresOf(problem, sample);
  answer.intercepts = sample.intercepts;
  answer.solution = sample.ReadSolution();
  answer.objectives = sample.objectives;
  FinishAnswer(problem, sample.degrees_of_freedom, answer);
  return answer;
}

}  // namespace bezmap
