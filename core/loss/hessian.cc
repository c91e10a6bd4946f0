#include "core/loss/hessian.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "core/base/kernels.h"
#include "core/base/random.h"

namespace bezmap {
namespace {

constexpr int kMaxIterations = 3000;
constexpr int kFreedomProbes = 6;

// Factors `system` + D.
std::optional<Cholesky> FactorWith(const Curvature& curvature, Matrix system) {
  system.diagonal() += curvature.diagonal;
  for (const Curvature::Link& link : curvature.links)
    system(link.to, link.from) += link.value;
  for (const Curvature::RankOneTerm& term : curvature.rank_one_terms) {
    system(term.positions, term.positions) -=
        term.direction.lazyProduct(term.direction.transpose());
  }
  return Cholesky::Factor(std::move(system));
}

// Solves systems of a diagonal and a curvature's links, by elimination.
class ChainSolver {
 public:
  ChainSolver(Vector diagonal, const std::vector<Curvature::Link>& links)
      : pivots_(std::move(diagonal)), links_(links) {
    for (const auto& [from, to, value] : links_)
      pivots_[to] -= value * value / pivots_[from];
  }

  Vector Solve(Vector right) const {
    for (const auto& [from, to, value] : links_)
      right[to] -= value * right[from] / pivots_[from];
    right.array() /= pivots_.array();
    for (const auto& [from, to, value] : std::views::reverse(links_)) {
      right[from] -= value * right[to] / pivots_[from];
    }
    return right;
  }

 private:
  Vector pivots_;
  const std::vector<Curvature::Link>& links_;
};

class MatrixHessian final : public Hessian {
 public:
  explicit MatrixHessian(Matrix matrix) : matrix_(std::move(matrix)) {
    diagonal_ = matrix_.diagonal();
  }

  bool is_matrix() const override { return true; }
  Vector ImageOfZero() const override { return Vector::Zero(size()); }
  void Move(int j, double step, Vector& image) const override {
    kernels::AddScaled(step, matrix_.row(j).data(), image.data(), size());
  }
  double ProductEntry(int j, const Vector& image) const override {
    return image[j];
  }
  double QuadraticForm(const Vector& vector,
                       const Vector& image) const override {
    return vector.dot(image);
  }

  // Empirical: copying the block, and then factoring it.
  double NewtonCost(Index support, double systems) const override {
    const auto m = static_cast<double>(support);
    return systems *
           (30 + m * m * (8 + m / 30) / static_cast<double>(size() + 60));
  }

 private:
  Matrix Block(const std::vector<int>& features) const override {
    return matrix_(features, features);
  }
  bool PrefersFactoring(Index /*size*/) const override { return true; }

  Matrix matrix_;
};

}  // namespace

std::unique_ptr<Hessian> MakeMatrixHessian(Matrix matrix) {
  return std::make_unique<MatrixHessian>(std::move(matrix));
}

Vector Hessian::ImageOf(const Vector& vector) const {
  Vector image = ImageOfZero();
  for (int j = 0; j < size(); ++j) {
    if (vector[j] != 0) Move(j, vector[j], image);
  }
  return image;
}

Vector Hessian::ProductEntries(const Vector& image) const {
  Vector pulls(size());
  for (int j = 0; j < size(); ++j) pulls[j] = ProductEntry(j, image);
  return pulls;
}

Vector Hessian::ProductEntries(const Vector& image,
                               const std::vector<int>& entries) const {
  Vector pulls(entries.size());
  for (Index i = 0; i < pulls.size(); ++i)
    pulls[i] = ProductEntry(entries[i], image);
  return pulls;
}

Vector Hessian::ReducedTimes(const Curvature& curvature,
                             const Vector& reduced) const {
  return curvature.Reduce(ProductEntries(
      ImageOf(curvature.Expand(reduced, size())), curvature.support));
}

Matrix Hessian::ReducedMatrix(const Curvature& curvature) const {
  if (curvature.starts.empty()) return Block(curvature.support);
  Matrix matrix(curvature.size(), curvature.size());
  for (Index b = 0; b < matrix.rows(); ++b) {
    matrix.row(b) = ReducedTimes(curvature, Vector::Unit(matrix.rows(), b));
  }
  return matrix;
}

// Conjugate gradients, preconditioned by the diagonal and the links.
Vector Hessian::SolveIteratively(const Curvature& curvature, Vector right,
                                 double tolerance) const {
  Vector own = diagonal_(curvature.support);
  if (!curvature.starts.empty())
    own = curvature.Reduce(own.cwiseProduct(curvature.basis));
  const ChainSolver preconditioner(own + curvature.diagonal, curvature.links);
  Vector solution = Vector::Zero(right.size());
  Vector direction = solution;
  double fit_before = 1;
  for (int i = 0; i < kMaxIterations && right.norm() > tolerance; ++i) {
    const Vector guess = preconditioner.Solve(right);
    const double fit = guess.dot(right);
    direction = guess + fit / std::exchange(fit_before, fit) * direction;
    const Vector product =
        ReducedTimes(curvature, direction) + curvature.Times(direction);
    const double length = fit / direction.dot(product);
    if (!std::isfinite(length) || length <= 0) break;
    solution += length * direction;
    right -= length * product;
  }
  return solution;
}

std::optional<Vector> Hessian::SolveNewton(const Curvature& curvature,
                                           const Vector& right,
                                           double tolerance) {
  Vector reduced = curvature.Reduce(right);
  if (!PrefersFactoring(curvature.size())) {
    return curvature.Expand(
        SolveIteratively(curvature, std::move(reduced), tolerance), size());
  }
  const std::optional<Cholesky> factor =
      FactorWith(curvature, ReducedMatrix(curvature));
  if (!factor) return std::nullopt;
  return curvature.Expand(factor->Solve(std::move(reduced)), size());
}

// Hutchinson 1989, "A stochastic estimator of the trace of the influence matrix
// for Laplacian smoothing splines". A feature has the same signs at every
// weight, so the estimate's error changes smoothly.
double Hessian::EstimateDegreesOfFreedom(
    const Curvature& curvature, const std::vector<int>& features) const {
  double sum = 0;
  for (int probe = 0; probe < kFreedomProbes; ++probe) {
    Vector signs(curvature.size());
    Random random(probe);
    Vector by_feature(features.back() + 1);
    for (double& sign : by_feature) sign = 2 * random.Below(2) - 1;
    for (Index b = 0; b < signs.size(); ++b) {
      const Index first = curvature.starts.empty() ? b : curvature.starts[b];
      signs[b] = by_feature[features[curvature.support[first]]];
    }
    const Vector pulled = ReducedTimes(curvature, signs);
    sum += signs.dot(SolveIteratively(curvature, pulled, 1e-3 * pulled.norm()));
  }
  return sum / kFreedomProbes;
}

double Hessian::DegreesOfFreedom(const Curvature& curvature,
                                 const std::vector<int>& features) {
  if (curvature.size() == 0) return 0;
  if (curvature.size() > kMaxExactFreedom)
    return EstimateDegreesOfFreedom(curvature, features);
  const std::optional<Cholesky> factor =
      FactorWith(curvature, ReducedMatrix(curvature));
  if (!factor) return kUndefined;
  // size - trace(inverse(H + D) D).
  const Matrix inverse = factor->InverseLower();
  auto freedom = static_cast<double>(curvature.size());
  for (const auto& row : inverse.rowwise())
    freedom -= row.dot(curvature.Times(row));
  return std::max(freedom, 0.0);
}

}  // namespace bezmap
