#ifndef BEZMAP_CORE_BEZIER_FIT_H_
#define BEZMAP_CORE_BEZIER_FIT_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"
#include "core/bezier/simplex.h"

namespace bezmap {

// The methods of Tanaka, Sannai, Kobayashi and Hamada 2020, "Asymptotic risk of
// Bezier simplex fitting".
enum class FitMethod {
  // Every control point, from every sample.
  kAllAtOnce,
  // The vertices from samples at vertices, then the edges from samples on
  // edges, and so on up, each with what came before held fixed. Samples on
  // faces with more vertices than the degree only measure the error.
  kInductiveSkeleton,
};

// "all-at-once" or "inductive-skeleton".
const char* MethodName(FitMethod method);

struct FitOptions {
  // If unset, the degree with the least held-out error, up to max_degree.
  std::optional<int> degree;
  int max_degree = 15;
  FitMethod method = FitMethod::kAllAtOnce;
  // Adds this times the sum of ||p_a - p_b||^2 over neighbouring control points
  // to the mean of all squared residuals. For kAllAtOnce only.
  double smoothness = 0;
  // Control points of `degree` to start from, or empty, and the rows of them
  // that stay as they are.
  Matrix initial;
  std::vector<int> frozen;
};

struct SimplexFit {
  BezierSimplex simplex;
  // For each output, the mean squared error at a sample when it is left out of
  // the fit, with its exact copies. Infinite if that cannot be done.
  Vector held_out_squares;
  // For each sample, its residual over what that is when it is left out. Zero
  // where the fit would not be determined without it.
  Vector slack;
};

// InvalidArgument if the options contradict each other or these sizes.
absl::Status CheckFitOptions(const FitOptions& options, Index vertices,
                             Index outputs);

// Finds the Bezier simplex b minimizing sum_i ||b(t_i) - x_i||^2, where t_i and
// x_i are row i of `points` (n x vertices, on the simplex) and of `values`.
// When degrees are compared, output j's error is multiplied by importance[j],
// if given. With `weights`, each sample's residual is multiplied by its own.
//
// InvalidArgument: bad options, mismatched shapes, or a size past the limits.
// FailedPrecondition: the samples do not determine every control point.
absl::StatusOr<SimplexFit> FitSimplex(const MatrixView& points,
                                      const MatrixView& values,
                                      const FitOptions& options = {},
                                      const Vector& importance = {},
                                      const Vector& weights = {});

// The least-squares control points of a degree cost about n * size^2, so larger
// bases than this are not tried unless they are asked for.
bool IsWorthTrying(int vertices, int degree);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BEZIER_FIT_H_
