#include <algorithm>
#include <cmath>
#include <utility>

#include "core/loss/data_hessian.h"
#include "core/loss/loss.h"

namespace bezmap {
namespace {

// Intercept steps, as shares of the family's limit. After one this short, a
// smooth gradient follows it linearly but for rounding; any other must itself
// be about rounding.
constexpr double kNegligibleStep = 1e-7;
constexpr double kNegligibleKinkedStep = 1e-13;
// Against an exponential, Newton's steps are just under 1 however far it is.
constexpr double kCrawlingStep = 0.8;
// Enough to double out to any predictor, and then halve down to rounding.
constexpr int kMaxInterceptSteps = 200;
// It keeps a weighted mean defined where no row has curvature.
constexpr double kLeastDamping = 1e-100;

class DataLoss final : public Loss {
 public:
  DataLoss(std::shared_ptr<const FoldedData> data,
           std::shared_ptr<const Family> family)
      : data_(std::move(data)), family_(std::move(family)) {}

  const Family& family() const override { return *family_; }

  void Evaluate(std::span<Iterate* const> points) const override {
    Matrix rows = CombineCentred(*data_, points);
    for (Index k = 0; k < rows.rows(); ++k)
      rows.row(k) = FitIntercept(rows.row(k), *points[k]);
    const Matrix products = data_->features->Correlate(rows);
    for (Index k = 0; k < rows.rows(); ++k) {
      const FoldedData::Split& split = SplitOf(*points[k]);
      points[k]->gradient =
          (products.row(k).transpose() - rows.row(k).sum() * split.means)
              .cwiseProduct(split.inverse_scales);
    }
  }

  std::unique_ptr<Hessian> HessianAt(const Iterate& point,
                                     const std::vector<int>& features,
                                     double damping) const override {
    const FoldedData::Split& split = SplitOf(point);

    return MakeDataHessian(
        *data_->features, features, split,
        point.row_curvatures +
            std::max(damping, kLeastDamping) * data_->RowWeights(point.split));
  }

  double HeldOutError(const Iterate& point, Measure measure) const override {
    const Range held = SplitOf(point).held;
    return Score(measure, *family_, data_->target_scale,
                 data_->target.segment(held.begin, held.size),
                 data_->PredictHeld(point.split, point.intercept, point.beta),
                 data_->weights.segment(held.begin, held.size));
  }

  Vector InterceptSlopes(const Iterate& point) const override {
    const FoldedData::Split& split = SplitOf(point);
    const Vector shares =
        point.row_curvatures + kLeastDamping * data_->RowWeights(point.split);
    return (data_->features->Correlate(shares.transpose() / shares.sum())
                .transpose() -
            split.means)
        .cwiseProduct(split.inverse_scales);
  }

  Moments MomentsOfFold(int split) const override {
    // Sparse features are made dense this many rows at a time.
    constexpr Index kRows = 4096;
    const Range held = data_->splits[split].held;
    Moments moments;
    for (Index begin = held.begin; begin < held.end(); begin += kRows) {
      const Index size = std::min(kRows, held.end() - begin);
      const auto weights = data_->weights.segment(begin, size);
      if (weights.sum() == 0) continue;
      Matrix columns(data_->features->count(), size);
      for (int j = 0; j < columns.rows(); ++j)
        data_->features->Copy(j, {begin, size}, columns.row(j).data());
      moments.Merge(Moments::Crossed(
          columns, data_->target.segment(begin, size).transpose(), weights));
    }
    return moments;
  }

 private:
  const FoldedData::Split& SplitOf(const Iterate& point) const {
    return data_->splits[point.split];
  }

  // Sets all of the point but its gradient, and returns the loss's derivative
  // in each row's predictor. Newton's method, kept within a bracket.
  Vector FitIntercept(const VectorView& combined, Iterate& point) const {
    const Vector shares = data_->RowWeights(point.split);
    const Vector partial =
        (shares.array() > 0).select(combined + data_->offsets, 0);
    const bool smooth = family_->traits().smooth;
    double reach = family_->StepLimit();
    const double negligible =
        (smooth ? kNegligibleStep : kNegligibleKinkedStep) * reach;
    double low = -kInfinity;
    double high = kInfinity;
    double& intercept = point.intercept;
    Vector slopes;
    for (int pass = 0; pass < kMaxInterceptSteps; ++pass) {
      family_->Differentiate(data_->target, shares, partial.array() + intercept,
                             slopes, point.row_curvatures);
      const double slope = slopes.sum();
      const double step = slope == 0 ? 0 : -slope / point.row_curvatures.sum();
      if (std::abs(step) <= std::max(negligible, 1e-15 * std::abs(intercept))) {
        slopes += step * point.row_curvatures;
        intercept += step;
        break;
      }
      (slope < 0 ? low : high) = intercept;
      if (high - low <= negligible) break;

      const bool bracketed = std::isfinite(high - low);
      const bool far =
          !bracketed && std::abs(step) > (smooth ? kCrawlingStep : reach);
      intercept +=
          far ? std::copysign(std::exchange(reach, 2 * reach), step) : step;
      if (bracketed &&
          (!(intercept > low && intercept < high) || pass % 4 == 3)) {
        intercept =
            std::abs(step) < 0.01 * (high - low) ? intercept : (low + high) / 2;
      }
    }
    point.value =
        family_->Value(data_->target, shares, partial.array() + intercept);
    return slopes;
  }

  std::shared_ptr<const FoldedData> data_;
  std::shared_ptr<const Family> family_;
};

}  // namespace

Matrix CombineCentred(const FoldedData& data,
                      std::span<Iterate* const> points) {
  Matrix coefficients(points.size(), data.features->count());
  Vector centres(points.size());
  for (Index k = 0; k < centres.size(); ++k) {
    const FoldedData::Split& split = data.splits[points[k]->split];
    coefficients.row(k) = points[k]->beta.cwiseProduct(split.inverse_scales);
    centres[k] = coefficients.row(k).dot(split.means);
  }
  Matrix rows = data.features->Combine(coefficients, {0, data.rows()});
  rows.colwise() -= centres;
  return rows;
}

std::unique_ptr<const Loss> MakeDataLoss(std::shared_ptr<const FoldedData> data,
                                         std::shared_ptr<const Family> family) {
  return std::make_unique<DataLoss>(std::move(data), std::move(family));
}

}  // namespace bezmap
