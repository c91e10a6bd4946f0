#include "proto/spec.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/bezier/basis.h"
#include "core/model/dataset.h"
#include "google/protobuf/util/message_differencer.h"
#include "proto/fields.h"
#include "proto/fit_settings.h"

namespace bezmap {
namespace {

constexpr double kBuiltinEpsilon = 1e-6;
constexpr size_t kMaxNameBytes = 256;

absl::Status CheckNames(const std::vector<std::string>& names, size_t least,
                        size_t most, const char* field) {
  if (names.size() < least || names.size() > most) {
    return Invalid("there must be ", least, " to ", most, " ", field, ", not ",
                   names.size());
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

absl::StatusOr<Penalties> ParseTerms(const v1::Penalties& message, int outputs,
                                     double default_epsilon) {
  Penalties penalties{
      .factors = Vector::Ones(outputs),
      .epsilon = message.has_epsilon() ? message.epsilon() : default_epsilon};
  if (!IsPositive(penalties.epsilon) && penalties.epsilon != default_epsilon) {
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
    grouped = grouped || term.kind() >= v1::PenaltyTerm::KIND_GROUPS;
    if (term.kind() == v1::PenaltyTerm::KIND_ONE_GROUP &&
        (term.group() < 0 || term.group() >= message.group_names_size())) {
      return Invalid("penalties.terms names group ", term.group(), " of ",
                     message.group_names_size());
    }
    penalties.terms.push_back(
        {static_cast<PenaltyTerm::Kind>(term.kind() - 1), term.group()});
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
  return penalties;
}

absl::StatusOr<DataSummary> ParseSummary(const v1::DataSummary& message,
                                         int features) {
  DataSummary summary{{ViewOf(message.means()), ViewOf(message.scales()),
                       message.target_mean()},
                      message.target_scale(),
                      ListOf(message.fold_sizes()),
                      ListOf(message.lambda_max())};
  const ColumnScales& columns = summary.columns;
  if (columns.means.size() != features || columns.scales.size() != features ||
      !columns.means.allFinite() || !columns.scales.allFinite() ||
      (columns.scales.array() < 0).any()) {
    return Invalid("summary needs a finite mean and scale for each feature");
  }
  if (!std::isfinite(columns.target_mean) ||
      !IsPositive(summary.target_scale)) {
    return Invalid("summary needs the target's mean and a positive scale");
  }
  if (message.fold_sizes_size() < 2 ||
      message.fold_sizes_size() > Dataset::kMaxFolds ||
      std::ranges::min(summary.fold_sizes) < 1) {
    return Invalid("summary needs 2 to ", Dataset::kMaxFolds, " fold_sizes");
  }
  return summary;
}

absl::StatusOr<Problem> ParseProblem(const v1::BuiltinProblem& message) {
  if (message.family() != v1::BuiltinProblem::FAMILY_GAUSSIAN) {
    return Invalid("family must be FAMILY_GAUSSIAN");
  }
  Problem problem{{"loss"}, ListOf(message.features())};
  BEZMAP_RETURN_IF_ERROR(
      CheckNames(problem.output_names, 1, Spec::kMaxOutputs, "features"));
  BEZMAP_ASSIGN_OR_RETURN(const Penalties penalties, ParsePenalties(message));
  BEZMAP_ASSIGN_OR_RETURN(
      DataSummary summary,
      ParseSummary(message.summary(), message.features_size()));
  const std::vector<std::string> groups =
      ListOf(message.penalties().group_names());
  for (const PenaltyTerm& term : penalties.terms) {
    problem.objective_names.push_back(TermName(term, groups));
  }
  problem.penalties = ForScaledColumns(penalties, summary.columns.scales,
                                       message.standardize());
  problem.lambda_max = summary.lambda_max;
  problem.data = std::move(summary);
  if (problem.rows() <= 2.0 * message.features_size())
    problem.tuning_depth = 1e-2;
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
      problem.penalties,
      ParseTerms(message.penalties(), message.outputs_size(), 0));
  if (message.penalties().terms_size() + 1 != message.objectives_size()) {
    return Invalid("penalties needs a term for each objective after the first");
  }
  if (message.has_curvature()) problem.step = 1 / message.curvature();
  if (!IsPositive(problem.step)) return Invalid("curvature must be positive");
  return problem;
}

absl::StatusOr<Settings> ParseSettings(const v1::SessionSpec& message,
                                       const Problem& problem) {
  Settings settings{.seed = message.seed()};
  if (message.has_tolerance()) settings.tolerance = message.tolerance();
  if (message.has_max_samples()) settings.max_samples = message.max_samples();
  if (!(settings.tolerance > 0 && settings.tolerance < 1)) {
    return Invalid("tolerance is ", settings.tolerance,
                   " but must be between 0 and 1");
  }
  if (settings.max_samples <= problem.objectives() ||
      settings.max_samples > Spec::kMaxSamples) {
    return Invalid("max_samples is ", settings.max_samples, " but must be ",
                   problem.objectives() + 1, " to ", Spec::kMaxSamples);
  }
  if (message.has_alpha()) {
    BEZMAP_RETURN_IF_ERROR(CheckAlpha(problem, message.alpha()));
    settings.alpha = message.alpha();
  }
  return settings;
}

}  // namespace

absl::StatusOr<Penalties> ParsePenalties(const v1::BuiltinProblem& problem) {
  return ParseTerms(problem.penalties(), problem.features_size(),
                    kBuiltinEpsilon);
}

absl::StatusOr<Spec> ParseSpec(v1::SessionSpec message) {
  if (message.problem_case() == v1::SessionSpec::PROBLEM_NOT_SET) {
    return Invalid("the spec needs a builtin or a custom problem");
  }
  BEZMAP_ASSIGN_OR_RETURN(
      Problem problem, message.has_builtin() ? ParseProblem(message.builtin())
                                             : ParseProblem(message.custom()));
  BEZMAP_RETURN_IF_ERROR(CheckNames(
      problem.objective_names, 2, BernsteinBasis::kMaxVertices, "objectives"));
  if (problem.lambda_max.size() != problem.penalties.terms.size() ||
      !std::ranges::all_of(problem.lambda_max, IsPositive)) {
    return Invalid("lambda_max needs a positive entry for each of the ",
                   problem.penalties.terms.size(), " penalty terms");
  }
  if (message.has_builtin() && message.data_version().empty()) {
    return Invalid("a built-in problem needs a data_version");
  }
  BEZMAP_ASSIGN_OR_RETURN(Settings settings, ParseSettings(message, problem));
  if (message.custom().has_fit()) {
    BEZMAP_RETURN_IF_ERROR(
        ParseFitSettings(*message.mutable_custom()->mutable_fit(), problem,
                         message.has_max_samples(), settings));
  }
  message.set_tolerance(settings.tolerance);
  message.set_max_samples(settings.max_samples);
  if (message.has_builtin()) {
    message.mutable_builtin()->mutable_penalties()->set_epsilon(
        problem.penalties.epsilon);
  }
  return Spec{std::move(message), std::make_shared<Problem>(std::move(problem)),
              std::move(settings)};
}

std::string Differences(const v1::SessionSpec& a, const v1::SessionSpec& b) {
  google::protobuf::util::MessageDifferencer differencer;
  differencer.IgnoreField(v1::BuiltinProblem::descriptor()->FindFieldByNumber(
      v1::BuiltinProblem::kSummaryFieldNumber));
  std::vector<std::string> names;
  for (int i = 0; i < v1::SessionSpec::descriptor()->field_count(); ++i) {
    const auto* field = v1::SessionSpec::descriptor()->field(i);
    if (!differencer.CompareWithFields(a, b, {field}, {field})) {
      names.emplace_back(field->name());
    }
  }
  return absl::StrJoin(names, ", ");
}

v1::PenaltyTerm ToProto(const PenaltyTerm& term) {
  v1::PenaltyTerm message;
  message.set_kind(
      static_cast<v1::PenaltyTerm::Kind>(static_cast<int>(term.kind) + 1));
  message.set_group(term.group);
  return message;
}

v1::DataSummary ToProto(const DataSummary& summary) {
  v1::DataSummary message;
  Assign(summary.columns.means, message.mutable_means());
  Assign(summary.columns.scales, message.mutable_scales());
  message.set_target_mean(summary.columns.target_mean);
  message.set_target_scale(summary.target_scale);
  Assign(summary.fold_sizes, message.mutable_fold_sizes());
  Assign(summary.lambda_max, message.mutable_lambda_max());
  return message;
}

}  // namespace bezmap
