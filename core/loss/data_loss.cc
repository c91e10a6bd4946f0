#include <algorithm>
#include <cmath>
#include <utility>

#include "core/loss/data_hessian.h"
#include "core/loss/loss.h"

namespace bezmap {
namespace {

// Rows for each feature at which a fold's Hessian is near the whole one.
constexpr Index kRowsToReuseHessian = 25;

class DataLoss final : public Loss {
 public:
  DataLoss(std::shared_ptr<const FoldedData> data, RowLoss row_loss)
      : data_(std::move(data)), row_loss_(row_loss) {}

  Family family() const override { return row_loss_.family; }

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
    // The floor keeps a weighted mean defined where no row has curvature.
    return MakeDataHessian(
        *data_->features, features, split,
        data_->RowWeights(point.split).array() *
            (point.row_curvatures.array() + std::max(damping, 1e-100)));
  }

  bool FoldsMayReuseHessian(Index size) const override {
    return data_->rows() >= kRowsToReuseHessian * size;
  }

  double HeldOutError(const Iterate& point, Measure measure) const override {
    const Range held = SplitOf(point).held;
    return Score(measure, row_loss_, data_->target_scale,
                 data_->target.segment(held.begin, held.size),
                 data_->PredictHeld(point.split, point.intercept, point.beta),
                 data_->weights.segment(held.begin, held.size));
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
    const bool huber = family() == Family::kHuber;
    // After a step this short, the slopes follow it linearly but for rounding.
    const double negligible = family() == Family::kGaussian
                                  ? kInfinity
                                  : (huber ? 1e-13 * row_loss_.delta : 1e-7);
    double reach = huber ? row_loss_.delta : 1;
    double low = -kInfinity;
    double high = kInfinity;
    double& intercept = point.intercept;
    Vector slopes;
    for (int pass = 0; pass < 200; ++pass) {
      row_loss_.Differentiate(data_->target, partial.array() + intercept,
                              slopes, point.row_curvatures);
      const double slope = shares.dot(slopes);
      const double step =
          slope == 0 ? 0 : -slope / shares.dot(point.row_curvatures);
      if (std::abs(step) <= std::max(negligible, 1e-15 * std::abs(intercept))) {
        slopes += step * point.row_curvatures;
        intercept += step;
        break;
      }
      (slope < 0 ? low : high) = intercept;
      if (high - low <= negligible) break;
      // Against an exponential, Newton's steps are about 1 however far it is.
      const bool bracketed = std::isfinite(high - low);
      const bool far = !bracketed && std::abs(step) > (huber ? reach : 0.8);
      intercept +=
          far ? std::copysign(std::exchange(reach, 2 * reach), step) : step;
      if (bracketed &&
          (!(intercept > low && intercept < high) || pass % 4 == 3)) {
        intercept =
            std::abs(step) < 0.01 * (high - low) ? intercept : (low + high) / 2;
      }
    }
    point.value = shares.dot(
        row_loss_.Values(data_->target, partial.array() + intercept));
    return slopes.cwiseProduct(shares);
  }

  std::shared_ptr<const FoldedData> data_;
  RowLoss row_loss_;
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
                                         RowLoss row_loss) {
  return std::make_unique<DataLoss>(std::move(data), row_loss);
}

}  // namespace bezmap
