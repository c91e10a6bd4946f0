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
        count_(data->targets().rows()),
        target_scale_(data->target_scale) {
    if (measure == Measure::kAbsoluteError)
      by_rows_ = MakeDataLoss(data, family_);
    const Matrix& columns = *data->features->dense();
    const auto moments_on = [&](Range range, const Vector& weights) {
      return Moments::Crossed(
          columns.middleCols(range.begin, range.size),
          data->targets().middleCols(range.begin, range.size),
          weights.segment(range.begin, range.size));
    };
    held_ = data->ForEachTraining(
        1 + 1'000'000 / columns.size(), moments_on,
        [&](int t, const Moments& moments) {
          Vector scaling(size_ + count_);
          scaling << data->splits[t].inverse_scales, -Vector::Ones(count_);
          Split split{moments.means, scaling, moments.scatter / moments.weight};
          if (!data->has_intercept) {
            split.products += split.means.lazyProduct(split.means.transpose());
            split.means.setZero();
          }
          split.products =
              scaling.asDiagonal() * split.products * scaling.asDiagonal();
          splits_.push_back(std::move(split));
        });
    for (size_t t = held_.size() + 1; t < splits_.size(); ++t) {
      const std::vector<int>& rows = data->splits[t].scored;
      held_.push_back(
          Moments::Crossed(Matrix(columns(Eigen::all, rows)),
                           Matrix(data->targets()(Eigen::all, rows)),
                           Vector(data->weights(rows))));
    }
  }

  const Family& family() const override { return *family_; }

  void Evaluate(std::span<Iterate* const> points) const override {
    for (Iterate* point : points) {
      const Split& split = splits_[point->split];
      point->intercepts = split.means.tail(count_);
      point->value = 0;
      point->gradient.resize(point->beta.size());
      for (Index k = 0; k < count_; ++k) {
        const Vector extended = Extend(point->beta, k);
        const Vector products = SumRows(split.products, extended);
        point->value += std::max(extended.dot(products) / 2, 0.0);
        point->gradient(Eigen::seqN(k, size_, count_)) = products.head(size_);
      }
    }
  }

  std::unique_ptr<Hessian> HessianAt(const Iterate& point,
                                     const std::vector<int>& features,
                                     double /*damping*/) const override {
    const Matrix& products = splits_[point.split].products;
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

  Moments MomentsOfFold(int split) const override { return held_[split - 1]; }

 private:
  // Each has entries for the features, and then for the targets.
  struct Split {
    Vector means;
    Vector scaling;   // Standardizes the features and negates the target.
    Matrix products;  // After that.
  };

  // For target k.
  Vector Extend(const Vector& beta, Index k) const {
    Vector extended(size_ + count_);
    extended << beta(Eigen::seqN(k, size_, count_)), Vector::Unit(count_, k);
    return extended;
  }

  Index size_;
  Index count_;  // Of targets.
  std::shared_ptr<const Family> family_ =
      MakeGaussian(static_cast<int>(count_));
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
