#include "core/problem/spec.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "core/base/status.h"
#include "core/bezier/basis.h"
#include "core/data/coding.h"
#include "core/data/folds.h"
#include "core/problem/stand_in.h"

namespace bezmap {
namespace {

// Factors further from 1 would drown their terms' others in rounding.
constexpr double kMaxFactor = 1e12;

// And far enough inside the range of doubles to multiply and divide by.
bool IsPositive(double value) { return value > 1e-200 && value < 1e200; }

absl::StatusOr<Vector> CheckEach(const Vector& values, Index outputs,
                                 double absent, double least, double most,
                                 const char* name) {
  if (values.size() == 0) return Vector::Constant(outputs, absent);
  if (values.size() != outputs)
    return Invalid("penalties.", name, " has ", values.size(),
                   " entries but needs ", outputs);
  for (const double value : values) {
    if (!(value >= least && value <= most))
      return Invalid("penalties.", name, " holds ", value,
                     ", but each must be from ", least, " to ", most);
  }
  return values;
}

absl::StatusOr<std::vector<std::vector<int>>> MakeGroups(
    const PenaltySpec& spec, Index outputs, int predictors) {
  const Index count = std::ssize(spec.group_names);
  for (const PenaltyTerm& term : spec.terms) {
    if (term.is_of_one_group() && (term.group < 0 || term.group >= count))
      return Invalid("penalties.terms names group ", term.group, " of ", count);
  }
  const Index needed =
      std::ranges::any_of(spec.terms, &PenaltyTerm::needs_groups) ? outputs : 0;
  const bool implied = predictors > 1 && spec.groups.empty() && count == 0;
  if (!implied && std::ssize(spec.groups) != needed)
    return Invalid("penalties.groups has ", spec.groups.size(),
                   " entries but these terms need ", needed);
  BEZMAP_RETURN_IF_ERROR(
      CheckNames(spec.group_names, 0, needed, "group_names"));
  std::vector<std::vector<int>> groups(implied ? needed : count);
  for (int j = 0; j < needed; ++j) {
    const int group = implied ? j : spec.groups[j];
    if (group < 0 || group >= std::ssize(groups))
      return Invalid("penalties.groups[", j, "] is ", group, " but there are ",
                     count, " groups");
    for (int k = 0; k < predictors; ++k)
      groups[group].push_back(j * predictors + k);
  }
  return groups;
}

absl::StatusOr<Penalties> MakePenalties(const PenaltySpec& spec, Index outputs,
                                        int predictors = 1) {
  if (!IsPositive(spec.epsilon) && spec.epsilon != 0)
    return Invalid("penalties.epsilon is ", spec.epsilon,
                   " but must be positive");
  if (spec.terms.empty()) return Invalid("penalties.terms is empty");
  Penalties penalties{
      .terms = spec.terms, .epsilon = spec.epsilon, .predictors = predictors};
  BEZMAP_ASSIGN_OR_RETURN(penalties.groups,
                          MakeGroups(spec, outputs, predictors));
  BEZMAP_ASSIGN_OR_RETURN(
      penalties.factors,
      CheckEach(spec.factors, outputs, 1, 0, kMaxFactor, "factors"));
  if (penalties.factors.maxCoeff() == 0)
    return Invalid("no feature is penalized");
  if ((penalties.factors.array() > 0 &&
       penalties.factors.array() < 1 / kMaxFactor)
          .any())
    return Invalid("a penalty factor must be 0, or at least ", 1 / kMaxFactor);
  if (spec.lower.size() + spec.upper.size() > 0) {
    BEZMAP_ASSIGN_OR_RETURN(
        penalties.lower,
        CheckEach(spec.lower, outputs, -kInfinity, -kInfinity, 0, "lower"));
    BEZMAP_ASSIGN_OR_RETURN(
        penalties.upper,
        CheckEach(spec.upper, outputs, kInfinity, 0, kInfinity, "upper"));
  }
  for (Vector* each : {&penalties.factors, &penalties.lower, &penalties.upper})
    *each = Repeat(*each, predictors);
  BEZMAP_RETURN_IF_ERROR(CheckCombination(penalties));
  return penalties;
}

absl::Status CheckSummary(const DataSummary& summary, Index features,
                          Index predictors) {
  if (!(summary.span.low >= 1e-9 && summary.span.low < 1 &&
        summary.span.high > 1 && summary.span.high <= 1e9))
    return Invalid("summary needs 1e-9 <= span_low < 1 < span_high <= 1e9");
  if (summary.means.size() != features || summary.scales.size() != features ||
      !summary.means.allFinite() || !summary.scales.allFinite() ||
      (summary.scales.array() < 0).any())
    return Invalid("summary needs a finite mean and scale for each feature");
  if (summary.target_means.size() != predictors ||
      !summary.target_means.allFinite() ||
      (summary.null_intercepts.size() != predictors &&
       summary.null_intercepts.size() > 0) ||
      !IsPositive(summary.target_scale) || !IsPositive(summary.target_spread))
    return Invalid("summary needs the target's mean and a positive scale");
  if (!IsPositive(summary.curvature) || !std::isfinite(summary.least_loss))
    return Invalid(
        "summary needs a positive curvature and a finite least_loss");
  if (!CheckFoldCount(std::ssize(summary.fold_sizes)).ok() ||
      std::ranges::min(summary.fold_sizes) < 1 || summary.rows < 1 ||
      !IsPositive(summary.effective_rows) ||
      summary.fold_weights.size() != summary.fold_sizes.size() ||
      !std::ranges::all_of(summary.fold_weights, IsPositive))
    return Invalid("summary needs 2 to ", kMaxFolds,
                   " folds, each with rows and weight");
  return absl::OkStatus();
}

std::vector<std::string> NameOutputs(const RegressionSpec& spec) {
  if (spec.predictor_names.empty()) return spec.features;
  std::vector<std::string> names;
  for (const std::string& feature : spec.features) {
    for (const std::string& predictor : spec.predictor_names)
      names.push_back(absl::StrCat(feature, ".", predictor));
  }
  return names;
}

absl::StatusOr<Problem> CheckObjectives(Problem problem) {
  BEZMAP_RETURN_IF_ERROR(CheckNames(
      problem.objective_names, 2, BernsteinBasis::kMaxVertices, "objectives"));
  if (problem.lambda_max.size() != problem.penalties.terms.size() ||
      !std::ranges::all_of(problem.lambda_max, IsPositive))
    return Invalid("lambda_max needs a positive entry for each of the ",
                   problem.penalties.terms.size(), " penalty terms");
  return problem;
}

}  // namespace

absl::Status CheckNames(const std::vector<std::string>& names, size_t least,
                        size_t most, const char* field) {
  if (names.size() < least || names.size() > most) {
    return Invalid("there must be ", least,
                   least == most ? "" : absl::StrCat(" to ", most), " ", field,
                   ", not ", names.size());
  }
  std::set<absl::string_view> seen;
  for (const std::string& name : names) {
    if (name.empty() || name.size() > Input::kMaxNameBytes) {
      return Invalid(field, ": a name must have 1 to ", Input::kMaxNameBytes,
                     " bytes");
    }
    if (!seen.insert(name).second) {
      return Invalid(field, ": '", name, "' appears twice");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Penalties> CheckSpec(const RegressionSpec& spec) {
  BEZMAP_RETURN_IF_ERROR(CheckMeasure(spec.measure, *spec.family));
  if (spec.huber_delta != 0 && !(spec.family->traits().threshold_sigmas > 0 &&
                                 IsPositive(spec.huber_delta)))
    return Invalid(
        "huber_delta must be positive, and goes with the huber family");
  BEZMAP_RETURN_IF_ERROR(CheckNames(spec.features, 1, kMaxOutputs, "features"));
  const int count = spec.family->traits().predictors;
  const size_t named = count > 1 ? count : 0;
  BEZMAP_RETURN_IF_ERROR(
      CheckNames(spec.predictor_names, named, named, "classes or targets"));
  if (std::ssize(spec.features) * count > kMaxOutputs)
    return Invalid(spec.features.size(), " features for each of ", count,
                   " classes or targets are over the limit of ", kMaxOutputs,
                   " coefficients");
  return MakePenalties(spec.penalties, std::ssize(spec.features), count);
}

absl::StatusOr<Problem> MakeProblem(const RegressionSpec& spec,
                                    DataSummary summary) {
  BEZMAP_ASSIGN_OR_RETURN(const Penalties penalties, CheckSpec(spec));
  BEZMAP_RETURN_IF_ERROR(
      CheckSummary(summary, std::ssize(spec.features), penalties.predictors));
  summary.means = Repeat(summary.means, penalties.predictors);
  summary.scales = Repeat(summary.scales, penalties.predictors);

  Problem problem{
      .objective_names = {"loss"},
      .output_names = NameOutputs(spec),
      .predictor_names = spec.predictor_names,
      .penalties = ForScaledColumns(penalties, summary.scales,
                                    summary.target_scale, spec.standardize),
      .lambda_max = summary.lambda_max,
      .step = 1 / summary.curvature,
      .wide = IsWide(summary.rows, std::ssize(spec.features)),
      .coefficient_size = summary.target_spread,
      .family = spec.family,
      .has_intercept = spec.intercept && !spec.family->traits().ranks_rows,
      .stepwise_measure = IsStepwise(spec.measure),
      .lower = penalties.lower,
      .upper = penalties.upper};
  if (spec.family->traits().threshold_sigmas > 0) {
    if (summary.huber_delta == 0) return Invalid("huber_delta is missing");
    problem.family = spec.family->WithThreshold(summary.huber_delta);
  }
  for (const PenaltyTerm& term : penalties.terms)
    problem.objective_names.push_back(
        TermName(term, spec.penalties.group_names));
  problem.penalties.loss_ridge = spec.relative_epsilon() * summary.curvature;
  if (const Eigen::ArrayXd varies = (summary.scales.array() > 0).cast<double>();
      varies.sum() > 0)
    problem.coefficient_size *= std::exp(
        (varies * problem.penalties.units.array().log()).sum() / varies.sum());
  if (summary.loss_model) {
    BEZMAP_RETURN_IF_ERROR(
        CheckLossModel(*summary.loss_model, std::ssize(spec.features),
                       penalties.predictors, std::ssize(summary.fold_sizes)));
    if (summary.loss_model->is_exact()) {
      if (!spec.family->traits().least_squares ||
          spec.measure == Measure::kAbsoluteError)
        return Invalid("the moments of folds are for squared errors only");
      problem.stand_in = std::make_shared<StandIn>(spec, summary);
    }
  }
  problem.data = std::move(summary);
  return CheckObjectives(std::move(problem));
}

absl::StatusOr<Problem> MakeProblem(const CustomSpec& spec) {
  BEZMAP_RETURN_IF_ERROR(CheckNames(spec.outputs, 1, kMaxOutputs, "outputs"));
  Problem problem{.objective_names = spec.objectives,
                  .output_names = spec.outputs,
                  .lambda_max = spec.lambda_max,
                  .weights_known = spec.weights_known};
  if (spec.penalties) {
    BEZMAP_ASSIGN_OR_RETURN(const Penalties penalties,
                            MakePenalties(*spec.penalties, problem.outputs()));
    problem.penalties =
        ForScaledColumns(penalties, Vector::Ones(problem.outputs()), 1, true);
    if (penalties.terms.size() + 1 != spec.objectives.size())
      return Invalid(
          "penalties needs a term for each objective after the first");
    problem.step = 1 / spec.curvature;
    if (!IsPositive(problem.step)) return Invalid("curvature must be positive");
  }
  return CheckObjectives(std::move(problem));
}

}  // namespace bezmap
