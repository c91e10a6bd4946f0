#include "proto/problem.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "proto/coding.h"
#include "proto/fields.h"
#include "proto/spec.h"

namespace bezmap {
namespace {

constexpr double kRelativeEpsilon = 1e-6;
constexpr size_t kMaxNameBytes = 256;

absl::Status CheckNames(const std::vector<std::string>& names, size_t least,
                        size_t most, const char* field) {
  if (names.size() < least || names.size() > most) {
    return Invalid("there must be ", least,
                   least == most ? "" : absl::StrCat(" to ", most), " ", field,
                   ", not ", names.size());
  }
  std::set<absl::string_view> seen;
  for (const std::string& name : names) {
    if (name.empty() || name.size() > kMaxNameBytes) {
      return Invalid(field, ": a name must have 1 to ", kMaxNameBytes,
                     " bytes");
    }
    if (!seen.insert(name).second) {
      return Invalid(field, ": '", name, "' appears twice");
    }
  }
  return absl::OkStatus();
}

bool IsPositive(double value) { return value > 1e-200 && value < 1e200; }

absl::StatusOr<Vector> ParseEach(const Doubles& field, int outputs,
                                 double absent, double least, double most,
                                 const char* name) {
  if (field.empty()) return Vector::Constant(outputs, absent);
  if (field.size() != outputs) {
    return Invalid("penalties.", name, " has ", field.size(),
                   " entries but needs ", outputs);
  }
  for (const double value : field) {
    if (!(value >= least && value <= most)) {
      return Invalid("penalties.", name, " holds ", value,
                     ", but each must be from ", least, " to ", most);
    }
  }
  return ViewOf(field);
}

absl::Status ParseFactorsAndBounds(const v1::Penalties& message, int outputs,
                                   Penalties& penalties) {
  BEZMAP_ASSIGN_OR_RETURN(
      penalties.factors,
      ParseEach(message.factors(), outputs, 1, 0, 1e12, "factors"));
  if (penalties.factors.maxCoeff() == 0)
    return Invalid("no feature is penalized");
  if ((penalties.factors.array() > 0 && penalties.factors.array() < 1e-12)
          .any()) {
    return Invalid("a penalty factor must be 0, or at least 1e-12");
  }
  if (message.lower().empty() && message.upper().empty())
    return absl::OkStatus();
  BEZMAP_ASSIGN_OR_RETURN(
      penalties.lower,
      ParseEach(message.lower(), outputs, -kInfinity, -kInfinity, 0, "lower"));
  BEZMAP_ASSIGN_OR_RETURN(
      penalties.upper,
      ParseEach(message.upper(), outputs, kInfinity, 0, kInfinity, "upper"));
  return absl::OkStatus();
}

absl::StatusOr<Penalties> ParseTerms(const v1::Penalties& message,
                                     int outputs) {
  Penalties penalties{.epsilon = message.epsilon()};
  if (!IsPositive(penalties.epsilon) && penalties.epsilon != 0) {
    return Invalid("penalties.epsilon is ", penalties.epsilon,
                   " but must be positive");
  }
  if (message.terms().empty()) return Invalid("penalties.terms is empty");
  bool grouped = false;
  for (const v1::PenaltyTerm& term : message.terms()) {
    if (term.kind() == v1::PenaltyTerm::KIND_UNSPECIFIED ||
        !v1::PenaltyTerm::Kind_IsValid(term.kind())) {
      return Invalid("penalties.terms has a term of no known kind");
    }
    const PenaltyTerm parsed{static_cast<PenaltyTerm::Kind>(term.kind() - 1),
                             term.group()};
    grouped = grouped || parsed.needs_groups();
    if (parsed.is_of_one_group() &&
        (term.group() < 0 || term.group() >= message.group_names_size())) {
      return Invalid("penalties.terms names group ", term.group(), " of ",
                     message.group_names_size());
    }
    penalties.terms.push_back(parsed);
  }
  if (message.groups_size() != (grouped ? outputs : 0)) {
    return Invalid("penalties.groups has ", message.groups_size(),
                   " entries but these terms need ", grouped ? outputs : 0);
  }
  BEZMAP_RETURN_IF_ERROR(CheckNames(ListOf(message.group_names()), 0,
                                    message.groups_size(), "group_names"));
  penalties.groups.resize(message.group_names_size());
  for (int j = 0; j < message.groups_size(); ++j) {
    if (message.groups(j) < 0 ||
        message.groups(j) >= message.group_names_size()) {
      return Invalid("penalties.groups[", j, "] is ", message.groups(j),
                     " but there are ", message.group_names_size(), " groups");
    }
    penalties.groups[message.groups(j)].push_back(j);
  }
  BEZMAP_RETURN_IF_ERROR(ParseFactorsAndBounds(message, outputs, penalties));
  BEZMAP_RETURN_IF_ERROR(CheckCombination(penalties));
  return penalties;
}

absl::StatusOr<DataSummary> ParseSummary(const v1::BuiltinProblem& problem) {
  const v1::DataSummary& message = problem.summary();
  DataSummary summary{ViewOf(message.means()),
                      ViewOf(message.scales()),
                      message.target_mean(),
                      message.target_scale(),
                      message.has_target_spread() ? message.target_spread() : 1,
                      ListOf(message.fold_sizes()),
                      ListOf(message.fold_weights()),
                      ListOf(message.lambda_max()),
                      message.has_curvature() ? message.curvature() : 1,
                      message.least_loss(),
                      problem.huber_delta()};
  if (message.has_span_low()) summary.span.low = message.span_low();
  if (message.has_span_high()) summary.span.high = message.span_high();
  if (!(summary.span.low >= 1e-9 && summary.span.low < 1 &&
        summary.span.high > 1 && summary.span.high <= 1e9)) {
    return Invalid("summary needs 1e-9 <= span_low < 1 < span_high <= 1e9");
  }
  if (summary.fold_weights.empty()) {
    summary.fold_weights.assign(summary.fold_sizes.begin(),
                                summary.fold_sizes.end());
  }
  if (summary.means.size() != problem.features_size() ||
      summary.scales.size() != problem.features_size() ||
      !summary.means.allFinite() || !summary.scales.allFinite() ||
      (summary.scales.array() < 0).any()) {
    return Invalid("summary needs a finite mean and scale for each feature");
  }
  if (!std::isfinite(summary.target_mean) ||
      !IsPositive(summary.target_scale) || !IsPositive(summary.target_spread)) {
    return Invalid("summary needs the target's mean and a positive scale");
  }
  if (!IsPositive(summary.curvature) || !std::isfinite(summary.least_loss)) {
    return Invalid(
        "summary needs a positive curvature and a finite least_loss");
  }
  if (message.fold_sizes_size() < 2 ||
      message.fold_sizes_size() > Dataset::kMaxFolds ||
      std::ranges::min(summary.fold_sizes) < 1 ||
      summary.fold_weights.size() != summary.fold_sizes.size() ||
      !std::ranges::all_of(summary.fold_weights, IsPositive)) {
    return Invalid("summary needs 2 to ", Dataset::kMaxFolds,
                   " folds, each with rows and weight");
  }
  if (problem.family() == v1::BuiltinProblem::FAMILY_HUBER &&
      summary.huber_delta == 0) {
    return Invalid("huber_delta is missing");
  }
  return summary;
}

absl::StatusOr<Problem> ParseProblem(const v1::BuiltinProblem& message) {
  BEZMAP_ASSIGN_OR_RETURN(const Regression::Options options,
                          ParseRegression(message));
  BEZMAP_ASSIGN_OR_RETURN(DataSummary summary, ParseSummary(message));
  Problem problem{
      .objective_names = {"loss"},
      .output_names = ListOf(message.features()),
      .penalties = ForScaledColumns(options.penalties, summary.scales,
                                    summary.target_scale, options.standardize),
      .lambda_max = summary.lambda_max,
      .step = 1 / summary.curvature,
      .data = std::move(summary),
      .family = options.family,
      .stepwise_measure = options.measure >= Measure::kMisclassification,
      .lower = options.penalties.lower,
      .upper = options.penalties.upper};
  const std::vector<std::string> groups =
      ListOf(message.penalties().group_names());
  for (const PenaltyTerm& term : options.penalties.terms) {
    problem.objective_names.push_back(TermName(term, groups));
  }
  const DataSummary& data = *problem.data;
  if (std::reduce(data.fold_sizes.begin(), data.fold_sizes.end(), Index{0}) <=
      2 * problem.outputs())
    problem.tuning_depth = 1e-2;
  problem.penalties.loss_ridge = options.relative_epsilon * data.curvature;
  problem.coefficient_size = data.target_spread;
  if (const auto varies = data.scales.array() > 0; varies.any()) {
    problem.coefficient_size *=
        std::exp(varies.select(problem.penalties.units.array().log(), 0).sum() /
                 static_cast<double>(varies.count()));
  }
  return problem;
}

absl::StatusOr<Problem> ParseProblem(const v1::CustomProblem& message) {
  Problem problem{ListOf(message.objectives()), ListOf(message.outputs())};
  BEZMAP_RETURN_IF_ERROR(
      CheckNames(problem.output_names, 1, Spec::kMaxOutputs, "outputs"));
  problem.lambda_max = ListOf(message.lambda_max());
  problem.weights_known = !message.fit().unknown_weights();
  if (!message.has_penalties()) return problem;
  BEZMAP_ASSIGN_OR_RETURN(
      const Penalties penalties,
      ParseTerms(message.penalties(), message.outputs_size()));
  problem.penalties =
      ForScaledColumns(penalties, Vector::Ones(problem.outputs()), 1, true);
  if (message.penalties().terms_size() + 1 != message.objectives_size()) {
    return Invalid("penalties needs a term for each objective after the first");
  }
  if (message.has_curvature()) problem.step = 1 / message.curvature();
  if (!IsPositive(problem.step)) return Invalid("curvature must be positive");
  return problem;
}

}  // namespace

absl::StatusOr<Problem> ParseProblem(const v1::SessionSpec& spec) {
  if (spec.problem_case() == v1::SessionSpec::PROBLEM_NOT_SET) {
    return Invalid("the spec needs a builtin or a custom problem");
  }
  BEZMAP_ASSIGN_OR_RETURN(Problem problem, spec.has_builtin()
                                               ? ParseProblem(spec.builtin())
                                               : ParseProblem(spec.custom()));
  BEZMAP_RETURN_IF_ERROR(CheckNames(
      problem.objective_names, 2, BernsteinBasis::kMaxVertices, "objectives"));
  if (problem.lambda_max.size() != problem.penalties.terms.size() ||
      !std::ranges::all_of(problem.lambda_max, IsPositive)) {
    return Invalid("lambda_max needs a positive entry for each of the ",
                   problem.penalties.terms.size(), " penalty terms");
  }
  return problem;
}

absl::StatusOr<Regression::Options> ParseRegression(
    const v1::BuiltinProblem& problem) {
  using Builtin = v1::BuiltinProblem;
  if (problem.family() == Builtin::FAMILY_UNSPECIFIED ||
      !Builtin::Family_IsValid(problem.family())) {
    return Invalid("family is missing or unknown");
  }
  if (!Builtin::Measure_IsValid(problem.measure()))
    return Invalid("measure is unknown");
  Regression::Options options{{},
                              FromProto(problem.family()),
                              FromProto(problem.measure()),
                              problem.standardize(),
                              problem.huber_delta()};
  BEZMAP_RETURN_IF_ERROR(CheckMeasure(options.measure, options.family));
  if (options.huber_delta != 0 &&
      !(options.family == Family::kHuber && IsPositive(options.huber_delta))) {
    return Invalid(
        "huber_delta must be positive, and goes with the huber family");
  }
  BEZMAP_RETURN_IF_ERROR(
      CheckNames(ListOf(problem.features()), 1, Spec::kMaxOutputs, "features"));
  BEZMAP_RETURN_IF_ERROR(InputsOf(problem).status());
  const size_t classes = options.family == Family::kBinomial ? 2 : 0;
  BEZMAP_RETURN_IF_ERROR(
      CheckNames(ListOf(problem.classes()), classes, classes, "classes"));
  BEZMAP_ASSIGN_OR_RETURN(
      options.penalties,
      ParseTerms(problem.penalties(), problem.features_size()));
  if (options.penalties.epsilon == 0)
    options.relative_epsilon = kRelativeEpsilon;
  return options;
}

void SetSummary(const DataSummary& summary, v1::BuiltinProblem& problem) {
  problem.set_huber_delta(summary.huber_delta);
  v1::DataSummary& message = *problem.mutable_summary();
  Assign(summary.means, message.mutable_means());
  Assign(summary.scales, message.mutable_scales());
  message.set_target_mean(summary.target_mean);
  message.set_target_scale(summary.target_scale);
  message.set_target_spread(summary.target_spread);
  Assign(summary.fold_sizes, message.mutable_fold_sizes());
  Assign(summary.lambda_max, message.mutable_lambda_max());
  Assign(summary.fold_weights, message.mutable_fold_weights());
  message.set_curvature(summary.curvature);
  message.set_least_loss(summary.least_loss);
  message.set_span_low(summary.span.low);
  message.set_span_high(summary.span.high);
}

v1::PenaltyTerm ToProto(const PenaltyTerm& term) {
  v1::PenaltyTerm message;
  message.set_kind(
      static_cast<v1::PenaltyTerm::Kind>(static_cast<int>(term.kind) + 1));
  message.set_group(term.group);
  return message;
}

Family FromProto(v1::BuiltinProblem::Family family) {
  return static_cast<Family>(family - 1);
}

Measure FromProto(v1::BuiltinProblem::Measure measure) {
  return static_cast<Measure>(measure);
}

}  // namespace bezmap
