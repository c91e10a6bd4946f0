#include "core/loss/covariance_loss.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/linear.h"
#include "core/base/parallel.h"
#include "core/loss/loss.h"

namespace bezmap {
namespace {

// The cross-products may take this many numbers, or the data's size.
constexpr Index kMostValues = 25'000'000;
// With fewer runs of folds, a run's rows cost about as much as all rows do.
constexpr Index kLeastRuns = 32;
// Adding a row for every this many features costs less than factoring does.
constexpr Index kFeaturesPerRow = 8;

// Few folds have a matrix of cross-products each. Of many, each run of
// neighbours shares that of all rows outside the run, and a fold adds the rows
// of its neighbours when it is read. As in Moments, nothing is subtracted.
class CovarianceLoss final : public Loss {
 public:
  CovarianceLoss(const std::shared_ptr<const FoldedData>& data, Measure measure)
      : data_(data),
        size_(data->features->count()),
        count_(data->targets().rows()),
        target_scale_(data->target_scale),
        folds_per_run_(FoldsPerCovariance(*data).value_or(1)) {
    if (measure == Measure::kAbsoluteError || folds_per_run_ > 1)
      by_rows_ = MakeDataLoss(data, family_);
    if (folds_per_run_ > 1) {
      MeasureRuns();
    } else {
      MeasureSplits();
      data_.reset();
    }
  }

  const Family& family() const override { return *family_; }

  void Evaluate(std::span<Iterate* const> points) const override {
    for (Iterate* point : points) {
      const Split& split = splits_[point->split];
      point->intercepts = split.means.tail(count_);
      point->value = 0;
      point->gradient.resize(point->beta.size());
      const Matrix added =
          split.is_shared()
              ? AddedRows(point->split, AllVariables(size_ + count_))
              : Matrix();
      for (Index k = 0; k < count_; ++k) {
        const Vector extended = Extend(point->beta, k);
        const Vector products = split.is_shared()
                                    ? SharedTimes(point->split, added, extended)
                                    : SumRows(split.products, extended);
        point->value += std::max(extended.dot(products) / 2, 0.0);
        point->gradient(Eigen::seqN(k, size_, count_)) = products.head(size_);
      }
    }
  }

  std::unique_ptr<Hessian> HessianAt(const Iterate& point,
                                     const std::vector<int>& features,
                                     double /*damping*/) const override {
    const Split& split = splits_[point.split];
    if (split.is_shared() && count_ == 1)
      return MakeMatrixHessian(SharedBlock(point.split, features));
    const Matrix shared = split.is_shared()
                              ? SharedBlock(point.split, AllVariables(size_))
                              : Matrix();
    const Matrix& products = split.is_shared() ? shared : split.products;
    if (count_ > 1) {
      // Coefficients of different targets do not meet.
      Matrix block = Matrix::Zero(std::ssize(features), std::ssize(features));
      std::vector<std::vector<std::pair<Index, Index>>> of_target(count_);
      for (Index i = 0; const int c : features)
        of_target[c % count_].emplace_back(i++, c / count_);
      for (const auto& own : of_target) {
        for (const auto& [i, j] : own) {
          for (const auto& [other, l] : own) block(i, other) = products(j, l);
        }
      }
      return MakeMatrixHessian(std::move(block));
    }
    return std::ssize(features) == size_
               ? ViewMatrixHessian(products, size_)
               : MakeMatrixHessian(BlockOf(products, features));
  }

  double HeldOutError(const Iterate& point, Measure measure) const override {
    if (by_rows_) return by_rows_->HeldOutError(point, measure);
    const Split& split = splits_[point.split];
    const Moments& held = held_[point.split - 1];
    double error = 0;
    for (Index k = 0; k < count_; ++k) {
      // The combination of centred features and target that is the residual.
      const Vector recipe =
          Extend(point.beta, k).cwiseProduct(split.scaling) * target_scale_;
      const double bias = recipe.dot(held.means - split.means);
      const double spread = recipe.dot(SumRows(held.scatter, recipe));
      error += bias * bias + std::max(spread, 0.0) / held.weight;
    }
    return std::min(error, kMaxScore);
  }

  Moments MomentsOfFold(int split) const override {
    return held_.empty() ? by_rows_->MomentsOfFold(split) : held_[split - 1];
  }

 private:
  // Each has entries for the features, and then for the targets.
  struct Split {
    Vector means;
    Vector scaling;   // Standardizes the features and negates the target.
    Matrix products;  // After that. Empty for a fold of a run.

    bool is_shared() const { return products.size() == 0; }
  };

  static std::vector<int> AllVariables(Index count) {
    std::vector<int> all(count);
    std::ranges::iota(all, 0);
    return all;
  }

  Moments MomentsOn(Range range, const Vector& weights) const {
    return Moments::Crossed(
        data_->features->dense()->middleCols(range.begin, range.size),
        data_->targets().middleCols(range.begin, range.size),
        weights.segment(range.begin, range.size));
  }

  Index PartsPerThread() const {
    return 1 + 1'000'000 / data_->features->dense()->size();
  }

  Vector ScalingOf(int t) const {
    Vector scaling(size_ + count_);
    scaling << data_->splits[t].inverse_scales, -Vector::Ones(count_);
    return scaling;
  }

  Split SplitOf(int t, const Moments& moments) const {
    Split split{moments.means, ScalingOf(t), moments.scatter / moments.weight};
    if (!data_->has_intercept) {
      split.products += split.means.lazyProduct(split.means.transpose());
      split.means.setZero();
    }
    split.products = split.scaling.asDiagonal() * split.products *
                     split.scaling.asDiagonal();
    return split;
  }

  void MeasureSplits() {
    held_ = data_->ForEachTraining(
        PartsPerThread(),
        [&](Range range, const Vector& weights) {
          return MomentsOn(range, weights);
        },
        [&](int t, const Moments& moments) {
          splits_.push_back(SplitOf(t, moments));
        });
    const Matrix& columns = *data_->features->dense();
    for (size_t t = held_.size() + 1; t < splits_.size(); ++t) {
      const std::vector<int>& rows = data_->splits[t].scored;
      held_.push_back(
          Moments::Crossed(Matrix(columns(Eigen::all, rows)),
                           Matrix(data_->targets()(Eigen::all, rows)),
                           Vector(data_->weights(rows))));
    }
  }

  void MeasureRuns() {
    std::vector<Moments> runs(RunOf(std::ssize(data_->splits) - 1) + 1);
    ParallelFor(std::ssize(runs), PartsPerThread(),
                [&](Index begin, Index end) {
                  for (Index run = begin; run < end; ++run)
                    runs[run] = MomentsOn(RowsOf(run), data_->weights);
                });
    ForEachSplit(runs, [&](const Moments& moments) {
      if (splits_.empty()) {
        splits_.push_back(SplitOf(0, moments));
      } else {
        outside_.push_back(moments);
      }
    });
    data_->ForEachTraining(
        std::ssize(data_->splits),
        [&](Range range, const Vector& weights) {
          return Moments::Of(
              data_->targets().middleCols(range.begin, range.size),
              weights.segment(range.begin, range.size));
        },
        [&](int t, const Moments& targets) {
          if (t == 0) return;
          Vector means(size_ + count_);
          means << data_->splits[t].means, targets.means;
          if (!data_->has_intercept) means.setZero();
          splits_.push_back({std::move(means), ScalingOf(t), {}});
        });
  }

  Index RunOf(Index t) const { return (t - 1) / folds_per_run_; }

  Range RowsOf(Index run) const {
    const auto& splits = data_->splits;
    const Index begin = splits[1 + run * folds_per_run_].held.begin;
    const Index last =
        std::min((run + 1) * folds_per_run_, std::ssize(splits) - 1);
    return {begin, splits[last].held.end() - begin};
  }

  // What fold t adds to the scatter outside its run is this times its
  // transpose. It has a row for each of `variables`, and a column for each row
  // of the run and for the mean of those outside.
  Matrix AddedRows(int t, const std::vector<int>& variables) const {
    const Range run = RowsOf(RunOf(t));
    const Range held = data_->splits[t].held;
    const Moments& outside = outside_[RunOf(t)];
    Eigen::RowVectorXd roots =
        data_->weights.segment(run.begin, run.size).cwiseSqrt();
    roots.segment(held.begin - run.begin, held.size).setZero();
    const double outside_root = std::sqrt(outside.weight);
    const Matrix& columns = *data_->features->dense();
    const auto targets = data_->targets();
    Matrix added(std::ssize(variables), run.size + 1);
    for (Index i = 0; const int j : variables) {
      const Eigen::Map<const Eigen::RowVectorXd> values(
          (j < size_ ? columns.row(j).data() : targets.row(j - size_).data()) +
              run.begin,
          run.size);
      const double mean = splits_[t].means[j];
      added.row(i).head(run.size) = (values.array() - mean) * roots.array();
      added(i++, run.size) = (outside.means[j] - mean) * outside_root;
    }
    return added;
  }

  // Fold t's products times `vector`, given all its AddedRows.
  Vector SharedTimes(int t, const Matrix& added, const Vector& vector) const {
    const Vector& scaling = splits_[t].scaling;
    const Vector scaled = vector.cwiseProduct(scaling);
    return (SumRows(outside_[RunOf(t)].scatter, scaled) +
            DotRows(added, SumRows(added, scaled)))
               .cwiseProduct(scaling) /
           data_->splits[t].weight;
  }

  // Fold t's products of some variables.
  Matrix SharedBlock(int t, const std::vector<int>& variables) const {
    Matrix block = BlockOf(outside_[RunOf(t)].scatter, variables);
    AddRowProducts(AddedRows(t, variables), block);
    const Vector scaling =
        splits_[t].scaling(variables) / std::sqrt(data_->splits[t].weight);
    block = scaling.asDiagonal() * block * scaling.asDiagonal();
    MirrorLower(block);
    return block;
  }

  // For target k.
  Vector Extend(const Vector& beta, Index k) const {
    Vector extended(size_ + count_);
    extended << beta(Eigen::seqN(k, size_, count_)), Vector::Unit(count_, k);
    return extended;
  }

  std::shared_ptr<const FoldedData> data_;  // Kept only if there are runs.
  Index size_;
  Index count_;  // Of targets.
  std::shared_ptr<const Family> family_ =
      MakeGaussian(static_cast<int>(count_));
  double target_scale_;
  Index folds_per_run_;
  std::vector<Moments> held_;     // For each fold, if there are no runs.
  std::vector<Moments> outside_;  // For each run.
  std::vector<Split> splits_;
  // Scores the folds where `held_` cannot.
  std::unique_ptr<const Loss> by_rows_;
};

}  // namespace

std::optional<Index> FoldsPerCovariance(const FoldedData& data) {
  const Index size = std::max<Index>(data.features->count(), 1);
  const Index folds = std::ssize(data.splits) - 1;
  // Each run takes two matrices, and so do all rows.
  const Index affordable =
      std::max(size * data.rows(), kMostValues) / (2 * size * size) - 1;
  const Index useful =
      std::max(kLeastRuns, kFeaturesPerRow * data.rows() / size);
  const Index runs =
      data.has_folds() ? std::min(affordable, useful) : affordable;
  if (folds <= runs) return 1;
  if (!data.has_folds() || runs < kLeastRuns) return std::nullopt;
  return (folds + runs - 1) / runs;
}

std::unique_ptr<const Loss> MakeCovarianceLoss(
    const std::shared_ptr<const FoldedData>& data, Measure measure) {
  return std::make_unique<CovarianceLoss>(data, measure);
}

}  // namespace bezmap
