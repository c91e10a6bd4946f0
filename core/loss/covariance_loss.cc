#include <algorithm>
#include <utility>

#include "core/base/linear.h"
#include "core/base/parallel.h"
#include "core/loss/loss.h"

namespace bezmap {
namespace {

class CovarianceLoss final : public Loss {
 public:
  CovarianceLoss(const std::shared_ptr<const FoldedData>& data, Measure measure)
      : size_(data->features->count()),
        target_scale_(data->target_scale),
        held_(data->splits.size() - 1) {
    if (measure == Measure::kAbsoluteError)
      by_rows_ = MakeDataLoss(data, family_);
    const Matrix& columns = *data->features->dense();
    ParallelFor(std::ssize(held_), 1 + 1'000'000 / columns.size(),
                [&](Index begin, Index end) {
                  for (Index f = begin; f < end; ++f) {
                    const Range held = data->splits[f + 1].held;
                    held_[f] = Moments::Crossed(
                        columns.middleCols(held.begin, held.size),
                        data->target.segment(held.begin, held.size).transpose(),
                        data->weights.segment(held.begin, held.size));
                  }
                });
    ForEachSplit(held_, [&](const Moments& moments) {
      Vector scaling(size_ + 1);
      scaling << data->splits[splits_.size()].inverse_scales, -1;
      splits_.push_back(
          {moments.means, scaling,
           scaling.asDiagonal() * (moments.scatter / moments.weight) *
               scaling.asDiagonal()});
    });
  }

  const Family& family() const override { return *family_; }

  void Evaluate(std::span<Iterate* const> points) const override {
    for (Iterate* point : points) {
      const Split& split = splits_[point->split];
      const Vector extended = Extend(point->beta);
      const Vector products = SumRows(split.products, extended);
      point->intercept = split.means[size_];
      point->value = std::max(extended.dot(products) / 2, 0.0);
      point->gradient = products.head(size_);
    }
  }

  std::unique_ptr<Hessian> HessianAt(const Iterate& point,
                                     const std::vector<int>& features,
                                     double /*damping*/) const override {
    const Matrix& products = splits_[point.split].products;
    return std::ssize(features) == size_
               ? ViewMatrixHessian(products, size_)
               : MakeMatrixHessian(BlockOf(products, features));
  }

  double HeldOutError(const Iterate& point, Measure measure) const override {
    if (by_rows_) return by_rows_->HeldOutError(point, measure);
    const Split& split = splits_[point.split];
    const Moments& held = held_[point.split - 1];
    // The combination of centred features and target that is the residual.
    const Vector recipe =
        Extend(point.beta).cwiseProduct(split.scaling) * target_scale_;
    const double bias = recipe.dot(held.means - split.means);
    const double spread = recipe.dot(SumRows(held.scatter, recipe));
    return std::min(bias * bias + std::max(spread, 0.0) / held.weight,
                    kMaxScore);
  }

  Moments MomentsOfFold(int split) const override { return held_[split - 1]; }

 private:
  // Each has entries for the features, and then for the target.
  struct Split {
    Vector means;
    Vector scaling;   // Standardizes the features and negates the target.
    Matrix products;  // After that.
  };

  Vector Extend(const Vector& beta) const {
    Vector extended(size_ + 1);
    extended << beta, 1;
    return extended;
  }

  std::shared_ptr<const Family> family_ = MakeGaussian();
  Index size_;
  double target_scale_;
  std::vector<Moments> held_;
  std::vector<Split> splits_;
  std::unique_ptr<const Loss>
      by_rows_;  // For a measure that moments cannot give.
};

}  // namespace

std::unique_ptr<const Loss> MakeCovarianceLoss(
    const std::shared_ptr<const FoldedData>& data, Measure measure) {
  return std::make_unique<CovarianceLoss>(data, measure);
}

}  // namespace bezmap
