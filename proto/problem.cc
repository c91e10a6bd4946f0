#include "proto/problem.h"

#include <numeric>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "proto/coding.h"
#include "proto/enums.h"
#include "proto/fields.h"
#include "proto/models.h"

namespace bezmap {
namespace {

absl::StatusOr<PenaltySpec> FromProto(const v1::Penalties& message) {
  PenaltySpec spec{{},
                   ListOf(message.group_names()),
                   ListOf(message.groups()),
                   message.epsilon(),
                   ViewOf(message.factors()),
                   ViewOf(message.lower()),
                   ViewOf(message.upper())};
  for (const v1::PenaltyTerm& term : message.terms()) {
    BEZMAP_ASSIGN_OR_RETURN(const PenaltyTerm::Kind kind,
                            kTermKinds.FromProto(term.kind()));
    spec.terms.push_back({kind, term.group()});
  }
  return spec;
}

DataSummary SummaryOf(const v1::BuiltinProblem& problem, Index predictors) {
  const v1::DataSummary& message = problem.summary();
  DataSummary summary{
      ViewOf(message.means()),
      ViewOf(message.scales()),
      message.target_means().empty()
          ? Vector::Constant(1, message.target_mean())
          : Vector(ViewOf(message.target_means())),
      message.target_scale(),
      message.has_target_spread() ? message.target_spread() : 1,
      ListOf(message.fold_sizes()),
      ListOf(message.fold_weights()),
      message.rows(),
      message.effective_rows(),
      ViewOf(message.null_intercepts()),
      message.has_null_cv_mean() ? message.null_cv_mean() : kUndefined,
      ListOf(message.lambda_max()),
      message.has_curvature() ? message.curvature() : 1,
      message.least_loss(),
      problem.huber_delta()};
  if (message.has_span_low()) summary.span.low = message.span_low();
  if (message.has_span_high()) summary.span.high = message.span_high();
  if (message.has_loss_model())
    summary.loss_model = bezmap::FromProto(message.loss_model(),
                                           problem.features_size(), predictors);
  if (summary.fold_weights.empty()) {
    summary.fold_weights.assign(summary.fold_sizes.begin(),
                                summary.fold_sizes.end());
  }
  if (summary.rows == 0) {
    summary.rows = std::accumulate(summary.fold_sizes.begin(),
                                   summary.fold_sizes.end(), Index{0});
    summary.effective_rows = std::accumulate(summary.fold_weights.begin(),
                                             summary.fold_weights.end(), 0.0);
  }
  return summary;
}

}  // namespace

absl::StatusOr<Problem> ParseProblem(const v1::SessionSpec& spec) {
  if (spec.has_builtin()) {
    BEZMAP_ASSIGN_OR_RETURN(const RegressionSpec regression,
                            ParseRegression(spec.builtin()));
    return MakeProblem(
        regression,
        SummaryOf(spec.builtin(), regression.family->traits().predictors));
  }
  if (!spec.has_custom())
    return Invalid("the spec needs a builtin or a custom problem");
  const v1::CustomProblem& message = spec.custom();
  CustomSpec custom{.objectives = ListOf(message.objectives()),
                    .outputs = ListOf(message.outputs()),
                    .lambda_max = ListOf(message.lambda_max()),
                    .weights_known = !message.fit().unknown_weights()};
  if (message.has_curvature()) custom.curvature = message.curvature();
  if (message.has_penalties()) {
    BEZMAP_ASSIGN_OR_RETURN(custom.penalties, FromProto(message.penalties()));
  }
  return MakeProblem(custom);
}

absl::StatusOr<RegressionSpec> ParseRegression(
    const v1::BuiltinProblem& problem) {
  RegressionSpec spec{.features = ListOf(problem.features()),
                      .standardize = problem.standardize(),
                      .huber_delta = problem.huber_delta(),
                      .intercept = !problem.no_intercept()};
  BEZMAP_ASSIGN_OR_RETURN(spec.family, FamilyOf(problem));
  BEZMAP_ASSIGN_OR_RETURN(spec.measure, kMeasures.FromProto(problem.measure()));
  BEZMAP_ASSIGN_OR_RETURN(spec.penalties, FromProto(problem.penalties()));
  BEZMAP_RETURN_IF_ERROR(SchemaOf(problem).status());
  const Family::Traits& traits = spec.family->traits();
  spec.predictor_names = PredictorsOf(problem);
  const size_t classes =
      traits.has_classes ? std::max(traits.predictors, 2) : 0;
  BEZMAP_RETURN_IF_ERROR(
      CheckNames(ListOf(problem.classes()), classes, classes, "classes"));
  return spec;
}

void SetSummary(const DataSummary& summary, v1::BuiltinProblem& problem) {
  v1::DataSummary& message = *problem.mutable_summary();
  message.set_estimated_huber_delta(problem.huber_delta() == 0 &&
                                    summary.huber_delta > 0);
  problem.set_huber_delta(summary.huber_delta);
  Assign(summary.means, message.mutable_means());
  Assign(summary.scales, message.mutable_scales());
  if (summary.target_means.size() == 1) {
    message.set_target_mean(summary.target_means[0]);
  } else {
    Assign(summary.target_means, message.mutable_target_means());
  }
  message.set_target_scale(summary.target_scale);
  message.set_target_spread(summary.target_spread);
  Assign(summary.fold_sizes, message.mutable_fold_sizes());
  Assign(summary.lambda_max, message.mutable_lambda_max());
  Assign(summary.fold_weights, message.mutable_fold_weights());
  message.set_curvature(summary.curvature);
  message.set_least_loss(summary.least_loss);
  message.set_rows(summary.rows);
  message.set_effective_rows(summary.effective_rows);
  Assign(summary.null_intercepts, message.mutable_null_intercepts());
  message.set_null_cv_mean(summary.null_cv_mean);
  message.set_span_low(summary.span.low);
  message.set_span_high(summary.span.high);
  if (summary.loss_model)
    *message.mutable_loss_model() = ToProto(*summary.loss_model);
}

std::vector<std::string> PredictorsOf(const v1::BuiltinProblem& problem) {
  return ListOf(problem.family() == v1::BuiltinProblem::FAMILY_MULTINOMIAL
                    ? problem.classes()
                    : problem.recipe().targets());
}

v1::PenaltyTerm ToProto(const PenaltyTerm& term) {
  v1::PenaltyTerm message;
  message.set_kind(kTermKinds.ToProto(term.kind));
  message.set_group(term.group);
  return message;
}

absl::StatusOr<std::shared_ptr<const Family>> FamilyOf(
    const v1::BuiltinProblem& problem) {
  return FindFamily(
      absl::AsciiStrToLower(absl::StripPrefix(
          v1::BuiltinProblem::Family_Name(problem.family()), "FAMILY_")),
      {std::max(problem.recipe().targets_size(), 1), ListOf(problem.classes()),
       problem.efron() ? Ties::kEfron : Ties::kBreslow});
}

}  // namespace bezmap
