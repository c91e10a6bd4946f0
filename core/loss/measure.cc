#include "core/loss/measure.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/base/status.h"

namespace bezmap {
namespace {

constexpr double kLeastProbability = 1e-5;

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

Vector RowScores(Measure measure, const RowLoss& loss, double unit,
                 const VectorView& targets, const VectorView& predictors) {
  if (measure == Measure::kMisclassification) {
    return (predictors.array() > 0).select(1 - targets.array(), targets);
  }
  if (measure == Measure::kDeviance) {
    const double limit = loss.family == Family::kBinomial
                             ? std::log(1 / kLeastProbability - 1)
                             : kInfinity;
    return 2 * unit * unit *
           (loss.Values(targets, predictors.cwiseMax(-limit).cwiseMin(limit)) -
            loss.LeastValues(targets))
               .cwiseMax(0);
  }
  Vector misses =
      unit * (ExpectedTargets(loss.family, predictors) - targets).cwiseAbs();
  if (measure == Measure::kSquaredError) return misses.cwiseAbs2();
  return misses;
}

}  // namespace

absl::Status CheckMeasure(Measure measure, Family family) {
  if (measure < Measure::kMisclassification || family == Family::kBinomial)
    return absl::OkStatus();
  return Invalid("the measure ",
                 measure == Measure::kAuc ? "auc" : "misclassification",
                 " needs the binomial family");
}

double Score(Measure measure, const RowLoss& loss, double unit,
             const VectorView& targets, const VectorView& predictors,
             const VectorView& weights) {
  if (measure == Measure::kAuc) return Misranking(targets, predictors, weights);
  return RowScores(measure, loss, unit, targets, predictors)
      .cwiseMin(kMaxScore)
      .dot(weights / weights.sum());
}

}  // namespace bezmap
