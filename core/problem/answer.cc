#include "core/problem/answer.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bezmap {
namespace {

// -2 loglik for each row, given the mean loss. A Gaussian's variance is the
// most likely one, a Gamma's dispersion is its mean deviance, and Huber's
// density is exp(-loss / sigma^2) up to a factor, for the sigma that delta
// stands for.
double MeanMisfit(const Problem& problem, const DataSummary& data,
                  double loss) {
  using std::numbers::pi;
  // Losses below rounding all count as the same perfect fit.
  const double deviance = 2 *
                          std::max(loss - data.least_loss,
                                   1e-16 * std::pow(data.target_spread, 2)) *
                          std::pow(data.target_scale, 2);
  switch (problem.family) {
    case Family::kGaussian:
      return std::log(2 * pi * deviance) + 1;
    case Family::kGamma: {
      const double shape = 1 / deviance;
      int sign = 0;
      const double norm =
          shape > 1e6 ? std::log(2 * pi * deviance) / 2
                      : lgamma_r(shape, &sign) + shape * (1 - std::log(shape));
      return 2 * (norm + data.least_loss - 1) + 1;
    }
    case Family::kHuber: {
      constexpr double kC = kHuberSigmas;
      const double sigma = data.huber_delta / kC;
      const double area =
          std::sqrt(2 * pi) * std::erf(kC / std::numbers::sqrt2) +
          2 * std::exp(-kC * kC / 2) / kC;
      return deviance / (sigma * sigma) + 2 * std::log(sigma * area);
    }
    default:
      return 2 * loss;
  }
}

// -2 loglik + 2k + 2k(k + 1) / (n - k - 1), where k counts the intercept and
// any variance too. Undefined for a saturated model.
double Aicc(const Problem& problem, const DataSummary& data, double loss,
            double freedom) {
  const double rows = problem.rows();
  const bool fixed_variance =
      problem.family == Family::kBinomial || problem.family == Family::kPoisson;
  const double k = freedom + (fixed_variance ? 1 : 2);
  // The margin keeps epsilon's slight shrinkage from admitting n - k - 1 = 0.
  if (!(rows - k - 1 > 1e-3)) return kUndefined;
  return rows * MeanMisfit(problem, data, loss) + 2 * k +
         2 * k * (k + 1) / (rows - k - 1);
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
  return {mean, std::sqrt(variance / static_cast<double>(folds - 1))};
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
    answer.intercept = data->target_mean +
                       answer.intercept * data->target_scale -
                       answer.solution.dot(data->means);
    answer.aicc = Aicc(problem, *data, answer.objectives[0], freedom);
  }
  answer.nonzero = static_cast<int>((answer.solution.array() != 0).count());
}

Answer FiguresOf(const Problem& problem, const Sample& sample) {
  const CrossValidation validation = Summarize(problem, sample.fold_losses);
  Answer answer{.weight = sample.task.weight,
                .cv_mean = validation.mean,
                .cv_se = validation.se,
                .cv_deviance = sample.cv_deviance,
                .selected = CountSelected(problem.penalties, sample.solution),
                .exact = true};
  NameWeight(problem, answer);
  if (problem.data)
    answer.aicc = Aicc(problem, *problem.data, sample.objectives[0],
                       sample.degrees_of_freedom);
  return answer;
}

Answer AnswerOf(const Problem& problem, const Sample& sample) {
  Answer answer = FiguresOf(problem, sample);
  answer.intercept = sample.intercept;
  answer.solution = sample.solution;
  answer.objectives = sample.objectives;
  FinishAnswer(problem, sample.degrees_of_freedom, answer);
  return answer;
}

}  // namespace bezmap
