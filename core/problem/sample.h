#ifndef BEZMAP_CORE_PROBLEM_SAMPLE_H_
#define BEZMAP_CORE_PROBLEM_SAMPLE_H_

#include <memory>
#include <vector>

#include "core/base/matrix.h"
#include "core/problem/problem.h"
#include "core/solver/summary.h"

namespace bezmap {

// Why a weight was solved.
enum class Role { kUnrequested, kNode, kAudit, kSelection, kDesign };

// A weight to solve.
struct Task {
  Vector weight;
  Role role = Role::kUnrequested;
  bool cross_validate = true;
  int round = 0;
  // For kNode, the mesh node. For kAudit, the draw that it came from.
  int index = 0;
  // For kAudit, the probability under its draw that this weight stands for.
  double share = 0;
  // If not, a solver may leave out degrees of freedom that are costly.
  bool needs_freedom = true;
  // The relative error that the solution may have, or 0 if it must be exact.
  double accuracy = 0;
};

// A sample's solution and gradient, which a store keeps out of memory. These
// throw if they cannot be read back. Thread-safe.
class ShelvedVectors {
 public:
  virtual ~ShelvedVectors() = default;

  virtual Vector ReadSolution() const = 0;
  virtual Vector ReadGradient() const = 0;
};

// A solved weight, in the solver's units. All but `solution` may be absent,
// which is an empty vector or kUndefined.
struct Sample {
  Task task;
  Vector solution;
  Vector gradient;    // Of the loss, at the solution.
  Vector objectives;  // One for each objective.
  Vector fold_losses;
  Vector intercepts;
  double degrees_of_freedom = kUndefined;  // Without the intercept.
  double residual = kUndefined;  // The solver's own measure of optimality.
  // The held-out deviance, where the folds are scored by a stepwise measure.
  double cv_deviance = kUndefined;
  SolveSummary summary;
  // If set, `solution` and `gradient` are empty. Any stored sample of a
  // built-in problem may be so, and is read with the functions below.
  std::shared_ptr<const ShelvedVectors> shelved;

  bool has_gradient() const { return shelved || gradient.size() > 0; }
  Vector ReadSolution() const {
    return shelved ? shelved->ReadSolution() : solution;
  }
  Vector ReadGradient() const {
    return shelved ? shelved->ReadGradient() : gradient;
  }
};

// InvalidArgument, for these two, names the field that is wrong.
absl::Status CheckNumber(double value, const std::string& field);
// Whether the sample has the fields that its problem needs, all finite.
absl::Status CheckSample(const Problem& problem, const Sample& sample);

using Samples = std::vector<std::shared_ptr<const Sample>>;

// Those whose tasks pass `keep`.
Samples Filter(const Samples& samples, auto keep) {
  Samples kept;
  for (const auto& sample : samples) {
    if (keep(sample->task)) kept.push_back(sample);
  }
  return kept;
}

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_SAMPLE_H_
