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

std::vector<Task> DesignAudit(const Problem& problem, const Map* map, Draw draw,
                              Index count, Random& random) {
  const bool meshed = map != nullptr && map->mesh;
  const Pool pool =
      DrawPool(problem, draw, count * (meshed ? kPoolPerTask : 1), random);
  const Index size = pool.weights.rows();
  if (size == 0) return {};
  std::vector<int> order(size);
  std::iota(order.begin(), order.end(), 0);
  Vector appeal = Vector::Ones(size);
  if (meshed) {
    const std::vector<int> cells = LocateWeights(*map, pool.weights);
    std::ranges::stable_sort(order, {}, [&](int i) { return cells[i]; });
    Vector squares(size);
    for (Index i = 0; i < size; ++i) {
      squares[i] = std::pow(std::min(map->cell_errors[cells[i]], 1.0), 2);
    }
    // Half the effort ignores the estimate, which may be wrong.
    if (squares.sum() > 0) appeal += squares / squares.mean();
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
                     .cross_validate = !meshed,
                     .index = static_cast<int>(draw),
                     .share = pool.share * picks / appeal[i]});
  }
  return tasks;
}

double BoundSquaredError(const Map& map, const Vector& importance, Draw draw,
                         const Samples& samples) {
  std::vector<double> terms;
  for (const auto& sample : samples) {
    const Task& task = sample->task;
    if (task.index != static_cast<int>(draw)) continue;
    const Vector predicted =
        PredictSolutions(map, task.weight.transpose()).row(0);
    terms.push_back(
        task.share *
        (predicted - sample->solution).cwiseProduct(importance).squaredNorm());
  }
  if (terms.empty()) return 0;
  const Eigen::Map<const Vector> scores(terms.data(), std::ssize(terms));
  const auto count = static_cast<double>(terms.size());
  if (count == 1) return (1 + kConfidence) * scores[0];
  const double variance =
      (scores.array() - scores.mean()).square().sum() / (count - 1);
  return scores.sum() + kConfidence * std::sqrt(count * variance);
}

}  // namespace bezmap
