#include "proto/spec.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/bezier/basis.h"
#include "core/data/dataset.h"
#include "google/protobuf/util/message_differencer.h"
#include "proto/fields.h"
#include "proto/fit_settings.h"
#include "proto/problem.h"

namespace bezmap {
namespace {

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
  if (message.skip_map() && !problem.data)
    return Invalid("skip_map is for a built-in problem");
  settings.skip_map = message.skip_map();
  if (message.has_alpha()) {
    BEZMAP_RETURN_IF_ERROR(CheckAlpha(problem, message.alpha()));
    settings.alpha = message.alpha();
  }
  return settings;
}

}  // namespace

absl::StatusOr<Spec> ParseSpec(v1::SessionSpec message) {
  BEZMAP_ASSIGN_OR_RETURN(Problem problem, ParseProblem(message));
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

  return Spec{std::move(message), std::make_shared<Problem>(std::move(problem)),
              std::move(settings)};
}

absl::StatusOr<v1::BuiltinProblem> CodingOf(const Spec& spec) {
  if (!spec.problem->has_loss())
    return Invalid("this map is not of a regression, so it predicts nothing");
  v1::BuiltinProblem coding = spec.message.builtin();
  *coding.mutable_features() = spec.message.has_builtin()
                                   ? coding.features()
                                   : spec.message.custom().outputs();
  return coding;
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

}  // namespace bezmap
