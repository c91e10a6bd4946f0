#include "core/bezier/risk.h"

#include <algorithm>
#include <cmath>

#include "Eigen/LU"
#include "core/base/status.h"
#include "core/bezier/faces.h"

namespace bezmap {
namespace {

constexpr int kMaxDegree = 20;
constexpr double kMaxSize = 2000;

// Products of Bernstein polynomials have a condition number near 4^D.
using Wide = long double;
using WideMatrix = Eigen::Matrix<Wide, Eigen::Dynamic, Eigen::Dynamic>;
using Indices = std::vector<std::vector<int>>;

class Moments {
 public:
  Moments(int vertices, int degree)
      : degree_(degree), factorials_(2 * degree + vertices, 1) {
    for (size_t n = 1; n < factorials_.size(); ++n) {
      factorials_[n] = factorials_[n - 1] * static_cast<Wide>(n);
    }
  }

  // The mean of B_a B_b over a face of level + 1 vertices that holds both.
  Wide Of(const std::vector<int>& a, const std::vector<int>& b,
          Index level) const {
    Wide mean = factorials_[degree_] * factorials_[degree_] *
                factorials_[level] / factorials_[2 * degree_ + level];
    for (size_t m = 0; m < a.size(); ++m) {
      mean *=
          factorials_[a[m] + b[m]] / (factorials_[a[m]] * factorials_[b[m]]);
    }
    return mean;
  }

 private:
  Index degree_;
  std::vector<Wide> factorials_;
};

// The paper's Theorem 3. The skeleton's normal equations are block triangular,
// A p = y, and noise at one level reaches the control points through that
// level's columns B of inverse(A), so c = trace(S B A_level B'). Every face of
// a level adds the same, and reaches only the faces that contain it.
double SkeletonCoefficient(const BernsteinBasis& basis, int level) {
  const int vertices = basis.vertices();
  Indices reached;
  std::vector<Face> supports;
  std::vector<Index> own;
  for (const std::vector<int>& index : basis.indices()) {
    if (std::count(index.begin(), index.begin() + level + 1, 0) > 0) continue;
    supports.push_back(SupportOf(index));
    if (std::ssize(supports.back()) == level + 1)
      own.push_back(std::ssize(reached));
    reached.push_back(index);
  }
  const Index size = std::ssize(reached);
  const Moments moments(vertices, basis.degree());
  WideMatrix normal = WideMatrix::Zero(size, size);
  WideMatrix whole(size, size);
  for (Index a = 0; a < size; ++a) {
    for (Index b = 0; b < size; ++b) {
      whole(a, b) = moments.Of(reached[a], reached[b], vertices - 1);
      if (!std::ranges::includes(supports[a], supports[b])) continue;
      normal(a, b) =
          moments.Of(reached[a], reached[b], std::ssize(supports[a]) - 1);
    }
  }
  // The rows are left unscaled by their level's share of faces, which cancels
  // everywhere but in the noise; that and the count of faces give the square.
  const WideMatrix columns = normal.partialPivLu().solve(
      WideMatrix::Identity(size, size)(Eigen::all, own).eval());
  const WideMatrix noise = normal(own, own);
  const double faces = Binomial(vertices, level + 1);
  return faces * faces *
         static_cast<double>(
             (whole * columns).cwiseProduct(columns * noise).sum());
}

}  // namespace

absl::StatusOr<RiskPlan> PlanRisk(int vertices, int degree, int samples) {
  if (vertices < 2 || degree < 1 || degree > kMaxDegree) {
    return Invalid("a plan needs at least 2 objectives and a degree from 1 to ",
                   kMaxDegree);
  }
  BEZMAP_ASSIGN_OR_RETURN(const BernsteinBasis basis,
                          BernsteinBasis::Create(vertices, degree));
  const auto size = static_cast<double>(basis.size());
  if (size > kMaxSize) {
    return Invalid("a plan may have ", kMaxSize,
                   " control points, and this has ", size);
  }
  if (samples < size) {
    return Invalid("degree ", degree, " with ", vertices,
                   " objectives needs at least ", size, " samples, not ",
                   samples);
  }
  RiskPlan plan{.all_at_once_risk = size / samples};
  double roots = 0;
  int spare = samples;
  for (int level = 0; level < std::min(vertices, degree); ++level) {
    plan.skeleton_coefficients.push_back(SkeletonCoefficient(basis, level));
    roots += std::sqrt(plan.skeleton_coefficients.back());
    plan.skeleton_samples.push_back(static_cast<int>(
        Binomial(vertices, level + 1) * Binomial(degree - 1, level)));
    spare -= plan.skeleton_samples.back();
  }
  plan.skeleton_risk = roots * roots / samples;
  // Each further sample goes where it lowers the risk most.
  for (; spare > 0; --spare) {
    const auto gain = [&](const int& count) {
      return plan.skeleton_coefficients[&count - plan.skeleton_samples.data()] /
             (count * (count + 1.0));
    };
    ++*std::ranges::max_element(plan.skeleton_samples, {}, gain);
  }
  if (plan.skeleton_risk < plan.all_at_once_risk * (1 - 1e-9)) {
    plan.recommended = FitMethod::kInductiveSkeleton;
  }
  return plan;
}

}  // namespace bezmap
