#include "core/map/fit/subdivision.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/parallel.h"
#include "core/map/fit/mesh_fit.h"
#include "core/map/fit/refinement.h"

namespace bezmap {
namespace {

constexpr int kFolds = 5;
constexpr int kMaxSteps = 60;
constexpr int kPatience = 3;
// Empirical: the samples for each of its nodes that a cell needs to be cut, and
// the share of the squared residuals that a step goes after.
constexpr int kSamplesPerNode = 3;
constexpr double kStepShare = 0.7;

// Equal weights get one fold, so that no sample is predicted by its own copy.
int FoldOf(const VectorView& weight) {
  const double mixed =
      weight.dot(Vector::LinSpaced(weight.size(), 1, 2).cwiseSqrt()) * 1e9;
  return static_cast<int>(static_cast<int64_t>(mixed) % kFolds);
}

// A mesh that grows on the samples outside one fold, or on all.
class Growth {
 public:
  Growth(const Chart& chart, const Matrix& points, const Matrix& values,
         const std::vector<int>& folds, int held)
      : points_(points),
        values_(values),
        mesh_(chart.dimension(), chart.is_box()) {
    for (int i = 0; i < std::ssize(folds); ++i) {
      (folds[i] == held ? held_ : training_).push_back(i);
    }
  }

  bool has_samples() const {
    return std::ssize(training_) >= 2 * std::ssize(mesh_.nodes());
  }
  const Mesh& mesh() const { return mesh_; }

  // Fits the mesh and refines it. Returns the fit's held-out sum of squares.
  double Step() {
    std::vector<NodeCombination> sites;
    std::vector<int> cells;
    for (const int i : training_) {
      auto [cell, site] = ValueAt(mesh_, points_.row(i));
      cells.push_back(cell);
      sites.push_back(std::move(site));
    }
    Matrix fitted(mesh_.nodes().size(), values_.cols());
    FitNodeValues(mesh_, sites, Matrix(values_(training_, Eigen::all)), fitted);
    const auto square = [&](const NodeCombination& site, int i) {
      return (site.Of(fitted, fitted.cols()).transpose() - values_.row(i))
          .squaredNorm();
    };
    double held_out = 0;
    for (const int i : held_)
      held_out += square(ValueAt(mesh_, points_.row(i)).second, i);
    std::vector<double> sums(mesh_.cells().size());
    std::vector<int> counts(sums.size());
    for (size_t k = 0; k < sites.size(); ++k) {
      sums[cells[k]] += square(sites[k], training_[k]);
      ++counts[cells[k]];
    }
    for (size_t cell = 0; cell < sums.size(); ++cell) {
      if (counts[cell] < kSamplesPerNode * mesh_.nodes_per_cell())
        sums[cell] = -1;
    }
    mesh_ = RefineMesh(mesh_, sums, kStepShare, std::ssize(training_) / 2);
    return held_out;
  }

 private:
  const Matrix& points_;
  const Matrix& values_;
  Mesh mesh_;
  std::vector<int> training_;
  std::vector<int> held_;
};

}  // namespace

Subdivision Subdivide(const Chart& chart, const Matrix& weights,
                      const Matrix& values) {
  if (chart.dimension() > Mesh::kMaxDimension) return {};
  Matrix points(weights.rows(), chart.dimension());
  std::vector<int> folds(weights.rows());
  for (Index i = 0; i < weights.rows(); ++i) {
    chart.PointOf(weights.row(i), points.row(i));
    folds[i] = FoldOf(weights.row(i));
  }
  std::vector<Growth> growths;
  for (int fold = 0; fold < kFolds; ++fold) {
    if (!growths.emplace_back(chart, points, values, folds, fold).has_samples())
      return {};
  }
  Subdivision best;
  int best_step = 0;
  for (int step = 0; step < kMaxSteps && step <= best_step + kPatience;
       ++step) {
    Vector sums(kFolds);
    ParallelFor(kFolds, values.size() < 10000 ? kFolds : 1,
                [&](Index begin, Index end) {
                  for (Index fold = begin; fold < end; ++fold)
                    sums[fold] = growths[fold].Step();
                });
    const double square = sums.sum() / static_cast<double>(weights.rows());
    if (square < 0.99 * best.held_out_square) {
      best.held_out_square = square;
      best_step = step;
    }
  }
  Growth whole(chart, points, values, folds, /*held=*/-1);
  for (int step = 0; step < best_step; ++step) whole.Step();
  best.mesh = std::make_shared<Mesh>(whole.mesh());
  return best;
}

}  // namespace bezmap
