#include "core/loss/measure.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/base/status.h"

namespace bezmap {
namespace {

// The chance that a negative trial outranks a positive one. Ties count half.
double Misranking(const VectorView& targets, const VectorView& predictors,
                  const VectorView& weights) {
  std::vector<int> order(targets.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return predictors[i]; });
  double positive = 0;
  double negative = 0;
  double misranked = 0;
  for (size_t next = 0; next < order.size();) {
    double tied_positive = 0;
    double tied_negative = 0;
    for (const double level = predictors[order[next]];
         next < order.size() && !(predictors[order[next]] > level); ++next) {
      const int row = order[next];
      tied_positive += weights[row] * targets[row];
      tied_negative += weights[row] * (1 - targets[row]);
    }
    misranked += tied_negative * (positive + tied_positive / 2);
    positive += tied_positive;
    negative += tied_negative;
  }
  return misranked / (positive * negative);
}

}  // namespace

absl::Status CheckMeasure(Measure measure, const Family& family) {
  const Family::Traits& traits = family.traits();
  const char* needs = nullptr;
  if (measure == Measure::kAuc && traits.link != Family::Link::kLogit)
    needs = "auc needs the binomial family";
  if (measure == Measure::kMisclassification && !traits.has_classes)
    needs = "misclassification needs the binomial family, or the multinomial";
  if (measure == Measure::kConcordance && !traits.ranks_rows)
    needs = "c-index needs the cox family";
  if (!IsStepwise(measure) && measure != Measure::kDeviance &&
      traits.ranks_rows)
    needs = "of the cox family is deviance or c-index";
  return needs == nullptr ? absl::OkStatus() : Invalid("the measure ", needs);
}

double Score(Measure measure, const Family& family, double unit,
             const VectorView& targets, const VectorView& predictors,
             const VectorView& weights) {
  if (measure == Measure::kAuc) return Misranking(targets, predictors, weights);
  if (measure == Measure::kConcordance)
    return family.Discordance(targets, weights, predictors);
  const Vector shares = weights / weights.sum();
  const int count = family.traits().predictors;
  if (measure == Measure::kMisclassification) {
    if (count == 1)
      return shares.dot((predictors.array() > 0)
                            .select(1 - targets.array(), targets)
                            .matrix());
    double wrong = 0;
    for (Index i = 0, likeliest = 0; i < shares.size(); ++i) {
      predictors.reshaped(shares.size(), count).row(i).maxCoeff(&likeliest);
      if (static_cast<double>(likeliest) != targets[i]) wrong += shares[i];
    }
    return wrong;
  }
  // A row without weight may hold anything.
  const Vector each = shares.replicate(count, 1);
  const Vector scored = (each.array() > 0).select(predictors, 0);
  if (measure == Measure::kDeviance) {
    const double gap = family.HeldOutValue(targets, shares, scored) -
                       family.LeastValue(targets, shares);
    return std::clamp(2 * unit * unit * gap, 0.0, kMaxScore);
  }
  Vector misses =
      unit * (family.Means(scored) - family.Observed(targets)).cwiseAbs();
  if (measure == Measure::kSquaredError) misses = misses.cwiseAbs2();
  return each.dot(misses.cwiseMin(kMaxScore));
}

}  // namespace bezmap
