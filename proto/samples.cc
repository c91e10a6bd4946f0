#include "proto/samples.h"

#include <cmath>
#include <span>
#include <utility>

#include "core/base/status.h"
#include "core/data/dataset.h"
#include "proto/digest.h"
#include "proto/fields.h"

namespace bezmap {
namespace {

constexpr size_t kMaxIdBytes = 256;
// Squares of larger values would overflow in a fit.
constexpr double kMaxMagnitude = 1e150;

absl::Status CheckNumber(double value, const auto&... field) {
  if (std::abs(value) < kMaxMagnitude) return absl::OkStatus();
  return Invalid(field..., " is ", value,
                 " but must be finite and below 1e150");
}

absl::Status CheckField(const Doubles& field, Index size, bool required,
                        const char* name) {
  if (field.size() != size && (required || !field.empty())) {
    return Invalid(name, " has ", field.size(), " entries but needs ", size);
  }
  for (int i = 0; i < field.size(); ++i) {
    BEZMAP_RETURN_IF_ERROR(CheckNumber(field[i], name, "[", i, "]"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckSample(const Problem& problem, const v1::Sample& message) {
  if (message.id().size() > kMaxIdBytes) {
    return Invalid("id is longer than ", kMaxIdBytes, " bytes");
  }
  const bool builtin = problem.data.has_value();
  if (builtin && !message.has_intercept())
    return Invalid("intercept is missing");
  const Index folds =
      builtin ? std::ssize(problem.data->fold_sizes)
              : std::clamp(message.fold_losses_size(), 2, Dataset::kMaxFolds);
  for (const absl::Status& status : {
           problem.weights_known
               ? CheckWeight(problem, ViewOf(message.weight()))
               : CheckField(message.weight(), 0, true, "weight"),
           CheckField(message.solution(), problem.outputs(), true, "solution"),
           CheckField(message.gradient(), problem.outputs(), builtin,
                      "gradient"),
           CheckField(message.objectives(), problem.objectives(), builtin,
                      "objectives"),
           CheckField(message.fold_losses(), folds, false, "fold_losses"),
           CheckNumber(message.intercept(), "intercept"),
           CheckNumber(message.freedom(), "freedom"),
           CheckNumber(message.residual(), "residual"),
           CheckNumber(message.cv_deviance(), "cv_deviance"),
       }) {
    BEZMAP_RETURN_IF_ERROR(status);
  }
  return absl::OkStatus();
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
          message.has_intercept() ? message.intercept() : kUndefined,
          message.has_freedom() ? message.freedom() : kUndefined,
          message.has_residual() ? message.residual() : kUndefined,
          message.has_cv_deviance() ? message.cv_deviance() : kUndefined};
}

v1::Sample ToProto(const Sample& sample, const std::string& id) {
  v1::Sample message;
  message.set_id(id);
  Assign(sample.task.weight, message.mutable_weight());
  Assign(sample.solution, message.mutable_solution());
  Assign(sample.gradient, message.mutable_gradient());
  Assign(sample.objectives, message.mutable_objectives());
  Assign(sample.fold_losses, message.mutable_fold_losses());
  if (!std::isnan(sample.intercept)) message.set_intercept(sample.intercept);
  if (!std::isnan(sample.degrees_of_freedom))
    message.set_freedom(sample.degrees_of_freedom);
  if (!std::isnan(sample.residual)) message.set_residual(sample.residual);
  if (!std::isnan(sample.cv_deviance))
    message.set_cv_deviance(sample.cv_deviance);
  message.set_role(ToProto(sample.task.role));
  message.set_round(sample.task.round);
  return message;
}

v1::Role ToProto(Role role) {
  return static_cast<v1::Role>(static_cast<int>(role) + 1);
}

}  // namespace bezmap
