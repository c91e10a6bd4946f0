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
  std::iota(order.begin(), order.end(), 0);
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
  if (!IsStepwise(measure) || family.traits().has_classes)
    return absl::OkStatus();
  return Invalid("the measure ",
                 measure == Measure::kAuc ? "auc" : "misclassification",
                 " needs the binomial family");
}

double Score(Measure measure, const Family& family, double unit,
             const VectorView& targets, const VectorView& predictors,
             const VectorView& weights) {
  if (measure == Measure::kAuc) return Misranking(targets, predictors, weights);
  const Vector shares = weights / weights.sum();
  if (measure == Measure::kMisclassification)
    return shares.dot(
        (predictors.array() > 0).select(1 - targets.array(), targets).matrix());
  // A row without weight may hold anything.
  const Vector scored = (weights.array() > 0).select(predictors, 0);
  if (measure == Measure::kDeviance) {
    const double limit = family.ScoredLimit();
    const double gap =
        family.Value(targets, shares, scored.cwiseMax(-limit).cwiseMin(limit)) -
        family.LeastValue(targets, shares);
    return std::clamp(2 * unit * unit * gap, 0.0, kMaxScore);
  }
  Vector misses = unit * (family.Means(scored) - targets).cwiseAbs();
  if (measure == Measure::kSquaredError) misses = misses.cwiseAbs2();
  return shares.dot(misses.cwiseMin(kMaxScore));
}

}  // namespace bezmap
