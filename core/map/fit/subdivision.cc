#include "core/map/fit/subdivision.h"

#include <algorithm>
#include <tuple>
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
constexpr Index kSamplesPerThread = 512;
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
        folds_(folds),
        held_(held),
        training_(std::ssize(folds) - std::ranges::count(folds, held)),
        box_(chart.is_box()) {}

  bool has_samples() const {
    return training_ >= 2 * std::ssize(MakeMesh().nodes());
  }
  Mesh MakeMesh() const {
    return Mesh::FromCuts(static_cast<int>(points_.cols()), box_, cuts_)
        .value();
  }

  // Fits the mesh and refines it. Returns the fit's held-out sum of squares.
  // `sites` is scratch space, with one for each sample.
  double Step(std::vector<NodeCombination>& sites) {
    const Mesh mesh = MakeMesh();
    std::vector<int> cells(sites.size());
    ParallelFor(points_.rows(), kSamplesPerThread, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        // A held-out sample has an empty site, and so no part in the fit.
        sites[i].nodes.clear();
        sites[i].factors.clear();
        if (folds_[i] != held_)
          std::tie(cells[i], sites[i]) = ValueAt(mesh, points_.row(i));
      }
    });
    Matrix fitted(mesh.nodes().size(), values_.cols());
    FitNodeValues(mesh, sites, values_, fitted);
    Vector squares(points_.rows());
    ParallelFor(points_.rows(), kSamplesPerThread, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const NodeCombination site = folds_[i] == held_
                                         ? ValueAt(mesh, points_.row(i)).second
                                         : std::move(sites[i]);
        squares[i] =
            (site.Of(fitted).transpose() - values_.row(i)).squaredNorm();
      }
    });
    double held_out = 0;
    std::vector<double> sums(mesh.cells().size());
    std::vector<int> counts(sums.size());
    for (Index i = 0; i < squares.size(); ++i) {
      if (folds_[i] == held_) {
        held_out += squares[i];
      } else {
        sums[cells[i]] += squares[i];
        ++counts[cells[i]];
      }
    }
    for (size_t cell = 0; cell < sums.size(); ++cell) {
      if (counts[cell] < kSamplesPerNode * mesh.nodes_per_cell())
        sums[cell] = -1;
    }
    cuts_ = RefineMesh(mesh, sums, kStepShare, training_ / 2).cuts();
    return held_out;
  }

 private:
  const Matrix& points_;
  const Matrix& values_;
  const std::vector<int>& folds_;
  int held_;
  Index training_;  // The samples outside that fold.
  bool box_;
  // A small part of the mesh, so that only the fold whose turn it is has one.
  std::vector<int> cuts_;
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
  std::vector<NodeCombination> sites(weights.rows());
  Subdivision best;
  int best_step = 0;
  for (int step = 0; step < kMaxSteps && step <= best_step + kPatience;
       ++step) {
    // A step holds every sample's site, so the folds take turns.
    Vector sums(kFolds);
    for (int fold = 0; fold < kFolds; ++fold)
      sums[fold] = growths[fold].Step(sites);
    const double square = sums.sum() / static_cast<double>(weights.rows());
    if (square < 0.99 * best.held_out_square) {
      best.held_out_square = square;
      best_step = step;
    }
  }
  Growth whole(chart, points, values, folds, /*held=*/-1);
  for (int step = 0; step < best_step; ++step) whole.Step(sites);
  best.mesh = std::make_shared<Mesh>(whole.MakeMesh());
  return best;
}

}  // namespace bezmap
