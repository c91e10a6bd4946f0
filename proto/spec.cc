#include "proto/spec.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/bezier/basis.h"
#include "core/data/dataset.h"
#include "google/protobuf/util/message_differencer.h"
#include "proto/coding.h"
#include "proto/enums.h"
#include "proto/fields.h"
#include "proto/problem.h"

namespace bezmap {
namespace {

using Fit = v1::FitSettings;

absl::StatusOr<MapOptions> ParseOptions(const Fit& fit, Index outputs) {
  if (fit.initial_control_points_size() % outputs != 0)
    return Invalid("initial_control_points is not rows of ", outputs,
                   " values");
  BEZMAP_ASSIGN_OR_RETURN(const Scaling scaling,
                          kScalings.FromProto(fit.normalization()));
  return MapOptions{
      {.degree = fit.has_degree() ? std::optional(fit.degree()) : std::nullopt,
       .smoothness = fit.smoothness(),
       .initial = RowsOf(fit.initial_control_points(), outputs),
       .frozen = ListOf(fit.frozen())},
      fit.one_simplex(),
      scaling};
}

// A ledger repeats the labels, and is written with every lease.
absl::Status CheckProvenance(const v1::Provenance& provenance) {
  constexpr int kMaxLabels = 32;
  constexpr size_t kMaxKeyBytes = 64;
  constexpr size_t kMaxTextBytes = 256;
  const bool fit =
      std::ranges::all_of(provenance.labels(), [&](const auto& label) {
        return !label.first.empty() && label.first.size() <= kMaxKeyBytes &&
               label.second.size() <= kMaxTextBytes;
      });
  if (!fit || provenance.labels_size() > kMaxLabels)
    return Invalid("there may be ", kMaxLabels, " labels, with keys of 1 to ",
                   kMaxKeyBytes, " bytes and values of up to ", kMaxTextBytes);
  if (std::max({provenance.file().size(), provenance.file_sha256().size(),
                provenance.version().size()}) > kMaxTextBytes)
    return Invalid("a text of provenance is longer than ", kMaxTextBytes,
                   " bytes");
  return absl::OkStatus();
}

// Fills in the method and the design of `fit` too.
absl::Status ParseFit(Fit& fit, const Problem& problem,
                      std::optional<int> budget, Settings& settings) {
  if (problem.has_loss())
    return Invalid("these settings are for a problem without penalties");
  BEZMAP_ASSIGN_OR_RETURN(settings.map, ParseOptions(fit, problem.outputs()));
  std::optional<FitMethod> method;
  if (fit.method() != Fit::METHOD_UNSPECIFIED) {
    BEZMAP_ASSIGN_OR_RETURN(method, kFitMethods.FromProto(fit.method()));
  }
  Sampling sampling{.leases = fit.design() != Fit::DESIGN_NONE};
  if (fit.design() == Fit::DESIGN_UNSPECIFIED) {
    BEZMAP_ASSIGN_OR_RETURN(
        sampling, ChooseSampling(problem, method, settings.map.fit, budget));
    fit.set_design(sampling.leases ? Fit::DESIGN_ADAPTIVE : Fit::DESIGN_NONE);
  } else if (sampling.leases && fit.design() != Fit::DESIGN_ADAPTIVE) {
    BEZMAP_ASSIGN_OR_RETURN(sampling.design, kDesigns.FromProto(fit.design()));
  }
  if (sampling.design) fit.set_design(kDesigns.ToProto(*sampling.design));
  settings.map.fit.method = method.value_or(
      sampling.design == DesignKind::kSkeleton ? FitMethod::kInductiveSkeleton
                                               : FitMethod::kAllAtOnce);
  fit.set_method(kFitMethods.ToProto(settings.map.fit.method));
  DesignOptions grid;
  if (fit.has_grid_lambdas()) grid.lambdas = fit.grid_lambdas();
  if (fit.has_grid_alphas()) grid.alphas = fit.grid_alphas();
  if (fit.has_grid_base()) grid.base = fit.grid_base();
  return ApplySampling(sampling, grid, problem, settings);
}

}  // namespace

absl::StatusOr<Spec> ParseSpec(v1::SessionSpec message) {
  BEZMAP_ASSIGN_OR_RETURN(Problem problem, ParseProblem(message));
  if (message.has_builtin() && message.data_version().empty()) {
    return Invalid("a built-in problem needs a data_version");
  }
  BEZMAP_RETURN_IF_ERROR(CheckProvenance(message.provenance()));
  Settings settings{.seed = message.seed(), .skip_map = message.skip_map()};
  std::optional<int> budget;
  if (message.has_tolerance()) settings.tolerance = message.tolerance();
  if (message.has_max_samples()) budget = message.max_samples();
  if (message.has_alpha()) settings.alpha = message.alpha();
  settings.max_samples = budget.value_or(settings.max_samples);
  BEZMAP_RETURN_IF_ERROR(CheckSettings(settings, problem));
  if (message.custom().has_fit()) {
    BEZMAP_RETURN_IF_ERROR(ParseFit(*message.mutable_custom()->mutable_fit(),
                                    problem, budget, settings));
  }
  message.set_tolerance(settings.tolerance);
  message.set_max_samples(settings.max_samples);

  return Spec{std::move(message), std::make_shared<Problem>(std::move(problem)),
              std::move(settings)};
}

absl::StatusOr<Schema> SchemaOf(const Spec& spec) {
  if (!spec.problem->has_loss())
    return Invalid("this map is not of a regression, so it predicts nothing");
  if (spec.message.has_builtin()) return SchemaOf(spec.message.builtin());
  Schema schema;
  for (const std::string& name : spec.problem->output_names)
    schema.inputs.push_back({name});
  return schema;
}

void DropLossModel(v1::SessionSpec& spec) {
  if (spec.builtin().has_summary())
    spec.mutable_builtin()->mutable_summary()->clear_loss_model();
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
  const auto labels_of = [](const v1::SessionSpec& spec) {
    return std::map<std::string, std::string>(
        spec.provenance().labels().begin(), spec.provenance().labels().end());
  };
  std::erase(names, "provenance");
  if (labels_of(a) != labels_of(b)) names.emplace_back("labels");
  return absl::StrJoin(names, ", ");
}

}  // namespace bezmap
