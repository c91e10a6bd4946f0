#include "core/bezier/design.h"

#include <algorithm>
#include <boost/random/sobol.hpp>
#include <cmath>
#include <numeric>

#include "core/base/status.h"
#include "core/bezier/basis.h"
#include "core/bezier/faces.h"
#include "core/bezier/risk.h"

namespace bezmap {
namespace {

// The gaps between sorted uniform numbers are uniform on the simplex.
Matrix SobolWeights(int vertices, int samples, Random& random) {
  boost::random::sobol sequence(vertices - 1);
  const Vector shift =
      Vector::NullaryExpr(vertices - 1, [&] { return random.Uniform(); });
  Matrix weights(samples, vertices);
  Vector cuts = Vector::Unit(vertices + 1, vertices);
  for (auto weight : weights.rowwise()) {
    for (int m = 1; m < vertices; ++m) {
      cuts[m] = std::fmod(
          static_cast<double>(sequence()) * 0x1p-64 + shift[m - 1], 1);
    }
    std::ranges::sort(cuts);
    weight = cuts.tail(vertices) - cuts.head(vertices);
  }
  return weights;
}

absl::StatusOr<Matrix> LatticeWeights(int vertices, int samples) {
  if (samples < vertices)
    return Invalid("a lattice needs at least ", vertices, " samples");
  int steps = 1;
  while (BernsteinBasis::SizeOf(vertices, steps + 1) <= samples) ++steps;
  Matrix weights(static_cast<Index>(BernsteinBasis::SizeOf(vertices, steps)),
                 vertices);
  std::vector<int> index(vertices);
  index[0] = steps;
  for (auto weight : weights.rowwise()) {
    for (int m = 0; m < vertices; ++m)
      weight[m] = index[m] / static_cast<double>(steps);
    NextIndex(index);
  }
  return weights;
}

absl::StatusOr<Matrix> ElasticNetGrid(const DesignOptions& options) {
  if (options.vertices != 3 || options.lambdas < 2 || options.alphas < 2 ||
      !(options.base > 1 && options.base < 1e100)) {
    return Invalid(
        "the elastic-net grid needs 3 objectives, at least 2 lambdas "
        "and 2 alphas, and a base above 1");
  }
  const Index slices = options.lambdas - 1;
  const Index size = slices * options.alphas + 1;
  if (size > options.samples) {
    return Invalid("the elastic-net grid has ", size,
                   " weights, which is more than ", options.samples,
                   " samples");
  }
  Matrix weights(size, 3);
  for (Index k = 0; k < slices; ++k) {
    const double depth = static_cast<double>(k) / static_cast<double>(slices);
    const double penalty =
        (std::pow(options.base, 1 - depth) - 1) / (options.base - 1);
    for (int j = 0; j < options.alphas; ++j) {
      const double alpha = j / (options.alphas - 1.0);
      weights.row(k * options.alphas + j) << 1 - penalty, penalty * alpha,
          penalty * (1 - alpha);
    }
  }
  weights.row(size - 1) << 1, 0, 0;
  return weights;
}

}  // namespace

DesignKind DesignFor(FitMethod method) {
  return method == FitMethod::kAllAtOnce ? DesignKind::kUniform
                                         : DesignKind::kSkeleton;
}

Matrix SkeletonWeights(int vertices, std::span<const int> counts,
                       Random& random) {
  Matrix weights =
      Matrix::Zero(std::reduce(counts.begin(), counts.end()), vertices);
  Index row = 0;
  for (int size = 1; const int count : counts) {
    const std::vector<Face> faces = FacesOf(vertices, size);
    for (int i = 0; i < count; ++i) {
      weights(row++, faces[i % faces.size()]) =
          random.OnSimplex(size).transpose();
    }
    ++size;
  }
  return weights;
}

absl::StatusOr<Matrix> MakeDesign(const DesignOptions& options) {
  const int vertices = options.vertices;
  if (vertices < 2 || vertices > BernsteinBasis::kMaxVertices ||
      options.samples < 1 || options.samples > DesignOptions::kMaxSamples) {
    return Invalid("a design has 2 to ", BernsteinBasis::kMaxVertices,
                   " objectives and 1 to ", DesignOptions::kMaxSamples,
                   " samples");
  }
  Random random(options.seed);
  switch (options.kind) {
    case DesignKind::kSobol:
      return SobolWeights(vertices, options.samples, random);
    case DesignKind::kLattice:
      return LatticeWeights(vertices, options.samples);
    case DesignKind::kElasticNetGrid:
      return ElasticNetGrid(options);
    case DesignKind::kSkeleton: {
      BEZMAP_ASSIGN_OR_RETURN(
          const RiskPlan plan,
          PlanRisk(vertices, options.degree, options.samples));
      return SkeletonWeights(vertices, plan.skeleton_samples, random);
    }
    case DesignKind::kUniform:
      break;
  }
  return random.OnSimplex(options.samples, vertices);
}

}  // namespace bezmap
