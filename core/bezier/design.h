#ifndef BEZMAP_CORE_BEZIER_DESIGN_H_
#define BEZMAP_CORE_BEZIER_DESIGN_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"
#include "core/base/random.h"
#include "core/bezier/fit.h"

namespace bezmap {

// Ways to choose weights before solving any.
enum class DesignKind {
  kUniform,
  kSobol,           // Shifted at random, so that no weight is on a face.
  kLattice,         // The finest that has no more than `samples` weights.
  kElasticNetGrid,  // PyTorch-BSF's, for three objectives.
  kSkeleton,        // The split of PlanRisk, for the inductive skeleton.
};

struct DesignOptions {
  static constexpr int kMaxSamples = 1'000'000;

  DesignKind kind = DesignKind::kUniform;
  int vertices = 0;
  int samples = 0;
  int degree = 0;  // For kSkeleton.
  uint64_t seed = 0;
  // For kElasticNetGrid: lambdas - 1 slices of `alphas` weights, closer
  // together toward the vertex of the loss as `base` grows, and then that
  // vertex.
  int lambdas = 102;
  int alphas = 12;
  double base = 10;
};

// The design whose weights a method expects.
DesignKind DesignFor(FitMethod method);

// At most options.samples weights, one in each row.
absl::StatusOr<Matrix> MakeDesign(const DesignOptions& options);

// counts[m] weights on the faces of m + 1 vertices: dealt to those faces in
// turn, and uniform within each.
Matrix SkeletonWeights(int vertices, std::span<const int> counts,
                       Random& random);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BEZIER_DESIGN_H_
