#include "core/plan/audit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bezmap {
namespace {

constexpr Index kPoolPerTask = 24;
// Standard errors above the mean. The scores are skewed, so a normal bound's
// 1.3 would be too few for nine times in ten.
constexpr double kConfidence = 2.5;

}  // namespace

std::vector<Task> DesignAudit(const Problem& problem, const Chart& chart,
                              const Mesh* mesh,
                              const std::vector<double>& squares,
                              const Draw& draw, Index count, Random& random) {
  const bool meshed = mesh != nullptr;
  const Pool pool =
      DrawPool(problem, draw, count * (meshed ? kPoolPerTask : 1), random);
  const Index size = pool.weights.rows();
  if (size == 0) return {};
  std::vector<int> order(size);
  std::ranges::iota(order, 0);
  Vector appeal = Vector::Ones(size);
  if (meshed) {
    std::vector<int> cells(size);
    Vector barycentric(pool.weights.cols());
    for (Index i = 0; i < size; ++i)
      cells[i] = mesh->Locate(chart.PointOf(pool.weights.row(i)), barycentric);
    std::ranges::stable_sort(order, {}, [&](int i) { return cells[i]; });
    Vector doubts(size);
    for (Index i = 0; i < size; ++i)
      doubts[i] = std::min(squares[cells[i]], 1.0);
    // Half the effort ignores the estimate, which may be wrong.
    if (doubts.sum() > 0) appeal += doubts / doubts.mean();
  }
  // Systematic sampling: the expected number of picks of each weight.
  appeal *= static_cast<double>(count) / appeal.sum();
  std::vector<Task> tasks;
  double progress = random.Uniform();
  for (const int i : order) {
    progress += appeal[i];
    const double picks = std::floor(progress);
    if (picks == 0 || std::ssize(tasks) == count) continue;
    progress -= picks;
    tasks.push_back({.weight = pool.weights.row(i),
                     .role = Role::kAudit,
                     .share = pool.share * picks / appeal[i]});
  }
  return tasks;
}

double BoundMean(const std::vector<double>& terms) {
  if (terms.empty()) return 0;
  const Eigen::Map<const Vector> scores(terms.data(), std::ssize(terms));
  const auto count = static_cast<double>(terms.size());
  if (count == 1) return (1 + kConfidence) * scores[0];
  const double variance =
      (scores.array() - scores.mean()).square().sum() / (count - 1);
  return scores.sum() + kConfidence * std::sqrt(count * variance);
}

}  // namespace bezmap
