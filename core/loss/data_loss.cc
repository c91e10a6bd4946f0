#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/loss/coupled.h"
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
    const Index count = family_->traits().predictors;
    Matrix rows = CombineCentred(*data_, points);
    for (Index first = 0; Iterate* point : points) {
      if (point->intercepts.size() == 0) point->intercepts.setZero(count);
      Eigen::Map<Vector> own(rows.row(first).data(), count * data_->rows());
      own = count > 1 ? FitIntercepts(*data_, *family_, own, *point)
                      : FitIntercept(own, *point);
      first += count;
    }
    const Matrix products = data_->features->Correlate(rows);
    for (Index first = 0; Iterate* point : points) {
      point->gradient =
          InCoefficients(*point, products.middleRows(first, count),
                         rows.middleRows(first, count));
      first += count;
    }
  }

  std::unique_ptr<Hessian> HessianAt(const Iterate& point,
                                     const std::vector<int>& features,
                                     double damping) const override {
    if (family_->traits().predictors > 1)
      return MakePredictorsHessian(*data_, *family_, point, features, damping);
    if (family_->traits().ranks_rows)
      return MakeRankedHessian(*data_, *family_, point, features, damping);
    return MakeDataHessian(
        *data_, features, point.split,
        point.row_curvatures +
            std::max(damping, kLeastDamping) * data_->RowWeights(point.split));
  }

  double HeldOutError(const Iterate& point, Measure measure) const override {
    const std::vector<int>& rows = SplitOf(point).scored;
    if (measure == Measure::kDeviance && family_->traits().ranks_rows)
      return AddedDeviance(point);
    return Score(
        measure, *family_, data_->target_scale, data_->TargetsOf(rows),
        data_->Predict(point.split, rows, point.intercepts, point.beta),
        Vector(data_->weights(rows)));
  }

  Matrix InterceptSlopes(const Iterate& point) const override {
    Matrix slopes = Loss::InterceptSlopes(point);
    if (!FitsIntercepts()) return slopes;
    const Matrix pulls = slopes.rows() > 1
                             ? PullsOnIntercepts(*data_, *family_, point)
                             : PullOnIntercept(point);
    for (Index k = 0; k < slopes.rows(); ++k) {
      const Matrix rows =
          pulls.row(k).reshaped<Eigen::RowMajor>(slopes.rows(), data_->rows());
      slopes.row(k) =
          InCoefficients(point, data_->features->Correlate(rows), rows);
    }
    return slopes;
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
          columns, data_->targets().middleCols(begin, size), weights));
    }
    return moments;
  }

 private:
  bool FitsIntercepts() const {
    return data_->has_intercept && !family_->traits().ranks_rows;
  }

  const FoldedData::Split& SplitOf(const Iterate& point) const {
    return data_->splits[point.split];
  }

  // As PullsOnIntercepts, for one predictor.
  Matrix PullOnIntercept(const Iterate& point) const {
    const Vector pulls =
        point.row_curvatures + kLeastDamping * data_->RowWeights(point.split);
    return pulls.transpose() / pulls.sum();
  }

  // Takes a derivative in the predictors to one in the coefficients, given its
  // products with the stored columns.
  Vector InCoefficients(const Iterate& point, const MatrixView& products,
                        const MatrixView& rows) const {
    const FoldedData::Split& split = SplitOf(point);
    const Index count = rows.rows();
    Vector result(count * products.cols());
    for (Index k = 0; k < count; ++k)
      result(Eigen::seqN(k, products.cols(), count)) =
          (products.row(k).transpose() - rows.row(k).sum() * split.means)
              .cwiseProduct(split.inverse_scales);
    return result;
  }

  // What the held-out rows add to the training rows' deviance, for each unit of
  // their weight (Verweij and van Houwelingen 1993, "Cross-validation in
  // survival analysis"). Their own risk sets would be too small.
  double AddedDeviance(const Iterate& point) const {
    const FoldedData::Split& split = SplitOf(point);
    std::vector<int> all(data_->rows());
    std::ranges::iota(all, 0);
    const Vector predictors =
        data_->Predict(point.split, all, point.intercepts, point.beta);
    Vector weights = data_->RowWeights(point.split);
    const auto gap = [&] {
      return family_->Value(data_->target, weights, predictors) -
             family_->LeastValue(data_->target, weights);
    };
    const double before = gap();
    weights(split.scored) = data_->weights(split.scored) / split.weight;
    return std::clamp(2 * (gap() - before) / weights(split.scored).sum(), 0.0,
                      kMaxScore);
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
    double& intercept = point.intercepts[0];
    Vector slopes;
    for (int pass = 0; pass < kMaxInterceptSteps; ++pass) {
      family_->Differentiate(data_->target, shares, partial.array() + intercept,
                             slopes, point.row_curvatures);
      if (!FitsIntercepts()) break;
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
    Vector predictors = partial.array() + intercept;
    point.value = family_->Value(data_->target, shares, predictors);
    if (family_->traits().ranks_rows) point.predictors = std::move(predictors);
    return slopes;
  }

  std::shared_ptr<const FoldedData> data_;
  std::shared_ptr<const Family> family_;
};

}  // namespace

Matrix CombineCentred(const FoldedData& data,
                      std::span<Iterate* const> points) {
  const Index size = data.features->count();
  const Index count = points[0]->beta.size() / size;
  Matrix coefficients(std::ssize(points) * count, size);
  Vector centres(coefficients.rows());
  for (Index row = 0; row < centres.size(); ++row) {
    const Iterate& point = *points[row / count];
    const FoldedData::Split& split = data.splits[point.split];
    coefficients.row(row) =
        Eigen::Map<const Matrix>(point.beta.data(), size, count)
            .col(row % count)
            .cwiseProduct(split.inverse_scales);
    centres[row] = coefficients.row(row).dot(split.means);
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
