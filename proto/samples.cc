#include "proto/samples.h"

#include <cmath>
#include <span>
#include <utility>

#include "core/base/status.h"
#include "core/data/dataset.h"
#include "proto/digest.h"
#include "proto/enums.h"
#include "proto/fields.h"

namespace bezmap {
namespace {

constexpr size_t kMaxIdBytes = 256;

SolveSummary FromProto(const v1::SolveSummary& message) {
  SolveSummary summary{.seconds = message.seconds()};
  for (const v1::SolveSummary::Method& method : message.methods()) {
    const auto* name = std::ranges::find(kMethodNames, method.name());
    if (name != kMethodNames.end())
      summary.steps[name - kMethodNames.begin()] = method.steps();
  }
  return summary;
}

}  // namespace

absl::StatusOr<Sample> ParseSample(const Problem& problem,
                                   const v1::Sample& message) {
  if (message.id().size() > kMaxIdBytes)
    return Invalid("id is longer than ", kMaxIdBytes, " bytes");
  // A Sample takes NaN for a figure that is absent.
  for (const auto& [name, value] :
       {std::pair("intercept", message.intercept()),
        {"freedom", message.freedom()},
        {"residual", message.residual()},
        {"cv_deviance", message.cv_deviance()},
        {"summary.seconds", message.summary().seconds()}})
    BEZMAP_RETURN_IF_ERROR(CheckNumber(value, name));
  Sample sample = FromProto(message, {});
  BEZMAP_RETURN_IF_ERROR(CheckSample(problem, sample));
  return sample;
}

std::string IdOf(const v1::Sample& sample) {
  if (!sample.id().empty()) return sample.id();
  return HexSha256({sample.SerializeAsString()}).substr(0, 32);
}

Sample FromProto(const v1::Sample& message, Task task) {
  task.weight = ViewOf(message.weight());
  return {std::move(task),
          ViewOf(message.solution()),
          ViewOf(message.gradient()),
          ViewOf(message.objectives()),
          ViewOf(message.fold_losses()),
          InterceptsOf(message),
          message.has_freedom() ? message.freedom() : kUndefined,
          message.has_residual() ? message.residual() : kUndefined,
          message.has_cv_deviance() ? message.cv_deviance() : kUndefined,
          FromProto(message.summary())};
}

v1::Sample ToProto(const Sample& sample, const std::string& id) {
  v1::Sample message;
  message.set_id(id);
  Assign(sample.task.weight, message.mutable_weight());
  Assign(sample.ReadSolution(), message.mutable_solution());
  Assign(sample.ReadGradient(), message.mutable_gradient());
  Assign(sample.objectives, message.mutable_objectives());
  Assign(sample.fold_losses, message.mutable_fold_losses());
  SetIntercepts(sample.intercepts, message);
  if (!std::isnan(sample.degrees_of_freedom))
    message.set_freedom(sample.degrees_of_freedom);
  if (!std::isnan(sample.residual)) message.set_residual(sample.residual);
  if (!std::isnan(sample.cv_deviance))
    message.set_cv_deviance(sample.cv_deviance);
  for (size_t k = 0; k < kMethodNames.size(); ++k) {
    if (sample.summary.steps[k] == 0) continue;
    v1::SolveSummary::Method& method =
        *message.mutable_summary()->add_methods();
    method.set_name(kMethodNames[k]);
    method.set_steps(sample.summary.steps[k]);
  }
  if (sample.summary.seconds > 0)
    message.mutable_summary()->set_seconds(sample.summary.seconds);
  message.set_role(kRoles.ToProto(sample.task.role));
  message.set_round(sample.task.round);
  return message;
}

}  // namespace bezmap
