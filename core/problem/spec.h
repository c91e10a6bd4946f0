#ifndef BEZMAP_CORE_PROBLEM_SPEC_H_
#define BEZMAP_CORE_PROBLEM_SPEC_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/loss/family.h"
#include "core/loss/measure.h"
#include "core/penalty/penalty.h"
#include "core/problem/problem.h"

namespace bezmap {

// Problems as users state them, with the fields of spec.proto. InvalidArgument,
// in all of these functions, names the field that is wrong.

inline constexpr int kMaxOutputs = 200'000;

struct PenaltySpec {
  std::vector<PenaltyTerm> terms = {{PenaltyTerm::Kind::kL1},
                                    {PenaltyTerm::Kind::kL2}};
  // With a term on groups: their names, and each feature's group. With several
  // predictors they may be left out, which makes a group of each feature.
  std::vector<std::string> group_names;
  std::vector<int> groups;
  double epsilon = 0;  // As in Penalties.
  // For each feature, or empty.
  Vector factors;
  Vector lower;
  Vector upper;
};

// A penalized regression, which the core solves.
struct RegressionSpec {
  std::vector<std::string> features;
  std::shared_ptr<const Family> family = MakeGaussian();
  PenaltySpec penalties;
  Measure measure = Measure::kDeviance;
  // If not, the target is not scaled and the penalties measure coefficients in
  // the user's units.
  bool standardize = true;
  // In the target's units. If 0, it is estimated from the data.
  double huber_delta = 0;
  bool intercept = true;
  // One for each of the family's predictors, if it has several.
  std::vector<std::string> predictor_names;

  // Without an epsilon of its own, a ridge of this share of the loss's
  // curvature makes each solution unique.
  double relative_epsilon() const { return penalties.epsilon > 0 ? 0 : 1e-6; }
};

// A problem that the user's own code solves.
struct CustomSpec {
  std::vector<std::string> objectives;
  std::vector<std::string> outputs;
  // If set, the first objective is a loss and the others are these.
  std::optional<PenaltySpec> penalties;
  std::vector<double> lambda_max;
  double curvature = 1;
  bool weights_known = true;
};

// Returns its penalties, in the user's units.
absl::StatusOr<Penalties> CheckSpec(const RegressionSpec& spec);

absl::StatusOr<Problem> MakeProblem(const RegressionSpec& spec,
                                    DataSummary summary);
absl::StatusOr<Problem> MakeProblem(const CustomSpec& spec);

// Unless there are `least` to `most` names, distinct and of a modest length.
absl::Status CheckNames(const std::vector<std::string>& names, size_t least,
                        size_t most, const char* field);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_SPEC_H_
