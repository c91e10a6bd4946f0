#include "core/problem/sample.h"

#include <algorithm>
#include <cmath>

#include "core/base/status.h"
#include "core/data/folds.h"

namespace bezmap {
namespace {

// Squares of larger values would overflow in a fit.
constexpr double kMaxMagnitude = 1e150;

absl::Status CheckField(const Vector& field, Index size, bool required,
                        const char* name) {
  if (field.size() != size && (required || field.size() > 0))
    return Invalid(name, " has ", field.size(), " entries but needs ", size);
  for (Index i = 0; i < field.size(); ++i) {
    if (!(std::abs(field[i]) < kMaxMagnitude))
      return CheckNumber(field[i], absl::StrCat(name, "[", i, "]"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckNumber(double value, const std::string& field) {
  if (std::abs(value) < kMaxMagnitude) return absl::OkStatus();
  return Invalid(field, " is ", value, " but must be finite and below 1e150");
}

absl::Status CheckSample(const Problem& problem, const Sample& sample) {
  const bool builtin = problem.data.has_value();
  if (builtin && sample.intercepts.size() == 0)
    return Invalid("intercept is missing");
  const Index folds =
      builtin ? std::ssize(problem.data->fold_sizes)
              : std::clamp<Index>(sample.fold_losses.size(), 2, kMaxFolds);
  absl::Status status = problem.weights_known
                            ? CheckWeight(problem, sample.task.weight)
                            : CheckField(sample.task.weight, 0, true, "weight");
  status.Update(
      CheckField(sample.solution, problem.outputs(), true, "solution"));
  status.Update(
      CheckField(sample.gradient, problem.outputs(), builtin, "gradient"));
  status.Update(CheckField(sample.objectives, problem.objectives(), builtin,
                           "objectives"));
  status.Update(
      CheckField(sample.intercepts, problem.predictors(), false, "intercepts"));
  status.Update(CheckField(sample.fold_losses, folds, false, "fold_losses"));
  return status;
}

}  // namespace bezmap
