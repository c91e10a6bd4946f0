#include "core/model/gaussian_loss.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "core/base/linear.h"
#include "core/base/parallel.h"
#include "core/model/moments.h"

namespace bezmap {
namespace {

// The observations sorted by fold, and moved near zero so that products of
// them keep their precision.
struct SortedData {
  Matrix columns;
  Vector origin;
};

struct Range {
  Index begin = 0;
  Index size = 0;
};

class GaussianLoss : public Loss {
 public:
  GaussianLoss(const Moments& training, const Vector& origin,
               double target_scale)
      : size_(origin.size() - 1),
        rows_(training.count()),
        target_scale_(target_scale),
        means_(training.means()) {
    columns_ = {(means_ + origin).head(size_), training.Scales().head(size_),
                means_[size_] + origin[size_]};
    inverse_scales_ =
        (columns_.scales.array() > 0).select(columns_.scales.cwiseInverse(), 0);
  }

  const ColumnScales& columns() const override { return columns_; }

 protected:
  // The combination of centred features and target that gives the residual
  // X beta - y, on the scale of the loss.
  Vector ResidualRecipe(const Vector& beta) const {
    Vector recipe(size_ + 1);
    recipe << beta.cwiseProduct(inverse_scales_), -1 / target_scale_;
    return recipe;
  }

  Index size_;
  double rows_;
  double target_scale_;
  Vector means_;
  Vector inverse_scales_;

 private:
  ColumnScales columns_;
};

// Works from cross-products alone, so its cost does not depend on the rows.
class CovarianceLoss final : public GaussianLoss {
 public:
  CovarianceLoss(const Moments& training, Moments held, const Vector& origin,
                 double target_scale)
      : GaussianLoss(training, origin, target_scale), held_(std::move(held)) {
    const Vector scaling = ResidualRecipe(Vector::Ones(size_));
    products_ = scaling.asDiagonal() * (training.scatter() / rows_) *
                scaling.asDiagonal();
  }

  double Value(const Vector& beta) const override {
    const Vector extended = Extend(beta);
    return std::max(extended.dot(SumRows(products_, extended)) / 2, 0.0);
  }

  Vector Gradient(const Vector& beta) const override {
    return SumRows(products_.leftCols(size_), Extend(beta));
  }

  Hessian HessianOn(const std::vector<int>& features) const override {
    return Hessian::FromMatrix(products_(features, features));
  }

  double HeldOutError(const Vector& beta) const override {
    const Vector recipe = ResidualRecipe(beta) * target_scale_;
    const double bias = recipe.dot(held_.means() - means_);
    const double spread = recipe.dot(SumRows(held_.scatter(), recipe));
    return bias * bias + std::max(spread, 0.0) / held_.count();
  }

 private:
  Vector Extend(const Vector& beta) const {
    Vector extended(size_ + 1);
    extended << beta, 1;
    return extended;
  }

  Moments held_;
  Matrix products_;  // Of the standardized features and the negated target.
};

// Works from the rows, which all folds share.
class RowLoss final : public GaussianLoss {
 public:
  RowLoss(const Moments& training, Range held,
          std::shared_ptr<const SortedData> data, double target_scale)
      : GaussianLoss(training, data->origin, target_scale),
        held_(held),
        data_(std::move(data)) {}

  double Value(const Vector& beta) const override {
    return TrainingResiduals(beta).squaredNorm() / (2 * rows_);
  }

  Vector Gradient(const Vector& beta) const override {
    const Vector residuals = TrainingResiduals(beta) / rows_;
    return (DotRows(data_->columns.topRows(size_), residuals) -
            residuals.sum() * means_.head(size_))
        .cwiseProduct(inverse_scales_);
  }

  Hessian HessianOn(const std::vector<int>& features) const override {
    const Index after = data_->columns.cols() - held_.begin - held_.size;
    Matrix factor(features.size(), held_.begin + after);
    for (Index i = 0; i < factor.rows(); ++i) {
      const int j = features[i];
      const auto column = (data_->columns.row(j).array() - means_[j]) *
                          (inverse_scales_[j] / std::sqrt(rows_));
      factor.row(i).head(held_.begin) = column.head(held_.begin);
      factor.row(i).tail(after) = column.tail(after);
    }
    return Hessian::FromFactor(std::move(factor));
  }

  double HeldOutError(const Vector& beta) const override {
    return (Residuals(beta, held_) * target_scale_).array().square().mean();
  }

 private:
  Vector Residuals(const Vector& beta, Range range) const {
    const Vector recipe = ResidualRecipe(beta);
    return SumRows(data_->columns.middleCols(range.begin, range.size), recipe)
               .array() -
           recipe.dot(means_);
  }

  Vector TrainingResiduals(const Vector& beta) const {
    Vector residuals = Residuals(beta, {0, data_->columns.cols()});
    residuals.segment(held_.begin, held_.size).setZero();
    return residuals;
  }

  Range held_;
  std::shared_ptr<const SortedData> data_;
};

std::shared_ptr<const SortedData> SortByFold(Dataset data) {
  std::vector<int> order(data.folds.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int row) { return data.folds[row]; });
  const Index rows = data.rows();
  auto sorted = std::make_shared<SortedData>();
  sorted->columns = std::move(data.columns);
  sorted->origin.resize(sorted->columns.rows());
  ParallelFor(sorted->origin.size(), 1 + 100000 / rows,
              [&](Index begin, Index end) {
                for (Index j = begin; j < end; ++j) {
                  const Vector copy = sorted->columns.row(j);
                  // A median of three, which one extreme value cannot move.
                  const auto [low, high] = std::minmax(copy[0], copy[rows - 1]);
                  const double origin = std::clamp(copy[rows / 2], low, high);
                  sorted->origin[j] = origin;
                  for (Index i = 0; i < rows; ++i) {
                    sorted->columns(j, i) = copy[order[i]] - origin;
                  }
                }
              });
  return sorted;
}

// Cross-products pay off unless the data is wide, or a set of them for every
// fold would take much more memory than the data.
bool PrefersCovariance(const Dataset& data, Index folds) {
  const Index stored = 2 * (folds + 1) * data.features() * data.features();
  return data.features() <= data.rows() &&
         stored <= std::max<Index>(data.columns.size(), 25'000'000);
}

}  // namespace

LossSet MakeGaussianLosses(Dataset data, const std::vector<int>& fold_sizes,
                           bool scale_target) {
  const Index folds = std::ssize(fold_sizes);
  const bool covariance = PrefersCovariance(data, folds);
  const std::shared_ptr<const SortedData> sorted = SortByFold(std::move(data));
  std::vector<Range> ranges;
  for (Index begin = 0; const int size : fold_sizes) {
    ranges.push_back({begin, size});
    begin += size;
  }
  std::vector<Moments> held(folds);
  ParallelFor(folds, 1 + 1'000'000 / sorted->columns.size(),
              [&](Index begin, Index end) {
                for (Index f = begin; f < end; ++f) {
                  held[f] = Moments(sorted->columns.middleCols(ranges[f].begin,
                                                               ranges[f].size),
                                    covariance);
                }
              });
  // from[f] covers fold f and all later ones.
  std::vector<Moments> from(folds + 1);
  for (Index f = folds - 1; f >= 0; --f) {
    from[f] = held[f];
    from[f].Merge(from[f + 1]);
  }

  LossSet losses;
  const double spread = from[0].Scales().tail(1)[0];
  if (scale_target && spread > 0) losses.target_scale = spread;
  const auto make = [&](const Moments& training, Moments left_out,
                        Range range) -> std::unique_ptr<const Loss> {
    if (covariance) {
      return std::make_unique<CovarianceLoss>(
          training, std::move(left_out), sorted->origin, losses.target_scale);
    }
    return std::make_unique<RowLoss>(training, range, sorted,
                                     losses.target_scale);
  };
  losses.whole = make(std::exchange(from[0], {}), {}, {});
  Moments before;
  for (Index f = 0; f < folds; ++f) {
    Moments training = std::move(from[f + 1]);
    training.Merge(before);
    before.Merge(held[f]);
    losses.folds.push_back(make(training, std::move(held[f]), ranges[f]));
  }
  return losses;
}

}  // namespace bezmap
