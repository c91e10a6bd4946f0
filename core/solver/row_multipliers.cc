#include "core/solver/row_multipliers.h"

#include <algorithm>
#include <cmath>

namespace bezmap {
namespace {

// The constants are empirical. The least that the weights may shrink to, of
// Newton's and of those before.
constexpr double kLeastOfNewton = 0.03;
constexpr double kLeastOfBefore = 0.5;
// A row's least weight, of the mean. Predictors are read back through it.
constexpr double kLeastWeight = 0.05;
// How far a row's Newton step may go, in units of its loss's reach.
constexpr double kMostReaches = 3;
constexpr int kMaxNewtonSteps = 6;
// In those units, a step after which the slopes follow linearly.
constexpr double kSettledStep = 0.1;
constexpr double kSettledKinkedStep = 1e-3;

}  // namespace

RowMultipliers::RowMultipliers(const FoldedData& data, int split,
                               const Family& family, const Vector& predictors)
    : data_(data),
      family_(family),
      shares_(data.RowWeights(split)),
      rows_(static_cast<double>((shares_.array() > 0).count())),
      predictors_((shares_.array() > 0).select(predictors, 0)),
      z_(predictors_),
      slopes_(Vector::Zero(data.rows())) {
  Update();
}

double RowMultipliers::Intercept() const {
  return shares_.dot(predictors_ - data_.offsets);
}

double RowMultipliers::Value() const {
  return family_.Value(data_.target, shares_, predictors_);
}

void RowMultipliers::Move(const Vector& slope_change) {
  const Vector change =
      (shares_.array() > 0).select(slope_change.cwiseQuotient(weights_), 0);
  predictors_ += change;
  z_ += change;
  slopes_ += slope_change;
}

double RowMultipliers::CurvatureAt(double relaxation) const {
  return (curvatures_.array() / (1 + relaxation * curvatures_.array())).sum();
}

// The relaxation t at which sum_i t weights_i equals the degrees of freedom.
bool RowMultipliers::Relax(double nonzeros, double freedom) {
  if (!(freedom > 0)) {
    Tighten();
    return true;
  }
  const double before = CurvatureAt(relaxation_);
  const double ridge = weights_.sum() * (nonzeros / freedom - 1);
  const double floor = kLeastOfNewton * curvatures_.sum();
  const double least = std::max(kLeastOfBefore * before, floor);
  const auto is_too_relaxed = [&](double relaxation) {
    const double curvature = CurvatureAt(relaxation);
    return curvature < least || relaxation * (curvature + ridge) > nonzeros;
  };
  // The weights sum to less than rows / t.
  double low = freedom / (curvatures_.sum() + ridge) / 2;
  double high = rows_ / least;
  for (int halving = 0; halving < 20 && high > 1.1 * low; ++halving) {
    const double middle = std::sqrt(low * high);
    (is_too_relaxed(middle) ? high : low) = middle;
  }
  relaxation_ = low;
  return CurvatureAt(relaxation_) > 0.8 * before;
}

void RowMultipliers::Update() {
  const double reach = family_.StepLimit();
  const Vector goal = predictors_ + relaxation_ * slopes_;
  if (relaxation_ == 0) z_ = predictors_;
  Vector step;
  for (int pass = 0; pass < kMaxNewtonSteps; ++pass) {
    family_.Differentiate(data_.target, shares_, z_, slopes_, curvatures_);
    step = ((goal - z_ - relaxation_ * slopes_).array() /
            (1 + relaxation_ * curvatures_.array()))
               .min(reach)
               .max(-reach);
    z_ += step;
    if (step.cwiseAbs().maxCoeff() <
        (family_.traits().smooth ? kSettledStep : kSettledKinkedStep) * reach)
      break;
  }
  slopes_ += curvatures_.cwiseProduct(step);
  // A row far on the wrong side has little curvature, yet must not leap.
  curvatures_ =
      curvatures_.cwiseMax(slopes_.cwiseAbs() / (kMostReaches * reach));
  weights_ = curvatures_.array() / (1 + relaxation_ * curvatures_.array());
  weights_ = weights_.cwiseMax(kLeastWeight * weights_.sum() * shares_);
  Move(-slopes_.sum() / weights_.sum() * weights_);
}

}  // namespace bezmap
