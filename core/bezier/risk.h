#ifndef BEZMAP_CORE_BEZIER_RISK_H_
#define BEZMAP_CORE_BEZIER_RISK_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/bezier/fit.h"

// The asymptotic risks of Tanaka, Sannai, Kobayashi and Hamada 2020, in units
// of the noise's variance times the number of outputs. They assume that the
// truth is a Bezier simplex of the fitted degree, plus noise.

namespace bezmap {

struct RiskPlan {
  double all_at_once_risk = 0;  // binom(D + M - 1, D) / N
  double skeleton_risk = 0;     // (sum_m sqrt(c_m))^2 / N
  // With N_m samples on the faces of m + 1 vertices, the skeleton's risk is the
  // sum of c_m / N_m. These are the c_m, for the levels with control points.
  std::vector<double> skeleton_coefficients;
  // The N_m, in proportion to sqrt(c_m) but enough for every face.
  std::vector<int> skeleton_samples;
  FitMethod recommended = FitMethod::kAllAtOnce;
};

// InvalidArgument: a degree outside 1 to 20, more than 2000 control points, or
// fewer samples than control points.
absl::StatusOr<RiskPlan> PlanRisk(int vertices, int degree, int samples);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BEZIER_RISK_H_
