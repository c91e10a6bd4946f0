#include "core/data/folded_data.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/parallel.h"
#include "core/data/folds.h"

namespace bezmap {

namespace {

// Without an intercept to stand for it, a constant column is one like any
// other.
Vector ScalesOf(const Moments& moments, const Vector& origins, bool intercept) {
  const Vector scales = moments.Scales(origins);
  return intercept
             ? scales
             : (scales.array() > 0).select(scales, moments.means.cwiseAbs());
}

void ScaleTarget(FoldedData::TargetScaling scaling, Dataset& data,
                 FoldedData& folded) {
  data.targets.rowwise() -= data.offsets.transpose();
  data.offsets.setZero();
  const Moments moments = Moments::Of(data.targets, data.weights);
  Vector deviations = moments.Scales(folded.target_means);
  if (folded.has_intercept) {
    folded.target_means = moments.means;
  } else {
    deviations = deviations.binaryExpr(
        moments.means, [](double a, double b) { return std::hypot(a, b); });
  }
  const double deviation =
      deviations.size() == 1 ? deviations[0] : deviations.stableNorm();
  if (deviation > 0)
    (scaling == FoldedData::TargetScaling::kStandardized
         ? folded.target_scale
         : folded.target_spread) = deviation;
  for (Index k = 0; k < deviations.size(); ++k) {
    data.targets.row(k) =
        (data.targets.row(k).array() - folded.target_means[k]) /
        folded.target_scale;
    if (deviations[k] == 0) data.targets.row(k).setZero();
  }
}

std::vector<FoldedData::Split> SplitByFolds(const std::vector<int>& folds) {
  std::vector<FoldedData::Split> splits(std::ranges::max(folds) + 2);
  for (const int fold : folds) ++splits[fold + 1].held.size;
  for (int t = 1; t < std::ssize(splits); ++t) {
    FoldedData::Split& split = splits[t];
    split.held.begin = splits[t - 1].held.end();
    split.scored.resize(split.held.size);
    std::ranges::iota(split.scored, static_cast<int>(split.held.begin));
    split.trained_as = t;
  }
  return splits;
}

std::vector<FoldedData::Split> SplitByRoles(const Matrix& roles,
                                            const Vector& weights) {
  std::vector<FoldedData::Split> splits(roles.rows() + 1);
  for (int t = 1; t < std::ssize(splits); ++t) {
    FoldedData::Split& split = splits[t];
    for (int i = 0; i < roles.cols(); ++i) {
      if (roles(t - 1, i) < 0) split.scored.push_back(i);
    }
    split.training =
        roles.row(t - 1).transpose().cwiseMax(0).cwiseProduct(weights);
    split.trained_as = t > 1 && split.training == splits[t - 1].training
                           ? splits[t - 1].trained_as
                           : t;
  }
  return splits;
}

}  // namespace

FoldedData::FoldedData(Dataset data, TargetScaling scaling, bool intercept)
    : has_intercept(intercept),
      target_means(Vector::Zero(data.targets.rows())) {
  if (data.weights.size() == 0) data.weights.setOnes(data.rows());
  if (data.offsets.size() == 0) data.offsets.setZero(data.rows());
  if (scaling != TargetScaling::kNone) ScaleTarget(scaling, data, *this);

  std::vector<int> order(data.rows());
  std::ranges::iota(order, 0);
  if (data.splits.rows() == 0)
    std::ranges::stable_sort(order, {},
                             [&](int row) { return data.folds[row]; });
  target = data.targets(Eigen::all, order).reshaped<Eigen::RowMajor>();
  weights = data.weights(order);
  offsets = data.offsets(order);
  const Index values =
      data.dense.size() + data.rows() + std::ssize(data.sparse.values);
  features = data.sparse.count() > 0
                 ? MakeSparseFeatures(std::move(data.sparse), order, intercept)
                 : MakeDenseFeatures(std::move(data.dense), order, intercept);
  splits = data.splits.rows() == 0 ? SplitByFolds(data.folds)
                                   : SplitByRoles(data.splits, weights);

  ForEachTraining(
      1 + 1'000'000 / values,
      [&](Range range, const Vector& own) {
        return features->MomentsOn(range, own);
      },
      [&](int t, const Moments& moments) {
        Split& split = splits[t];
        split.weight = moments.weight;
        split.means =
            intercept ? moments.means : Vector::Zero(moments.means.size());
        split.scales = ScalesOf(moments, features->origin(), intercept);
        split.inverse_scales =
            (split.scales.array() > 0).select(split.scales.cwiseInverse(), 0);
      });
  Matrix responses(targets().rows() + 1, rows());
  responses << targets(), offsets.transpose();
  Vector origins(responses.rows());
  origins << target_means / target_scale, 0;
  ForEachTraining(
      kMaxFolds,
      [&](Range range, const Vector& own) {
        return Moments::Of(responses.middleCols(range.begin, range.size),
                           own.segment(range.begin, range.size));
      },
      [&](int t, const Moments& moments) {
        splits[t].constant_target =
            intercept && moments.Scales(origins).isZero(0);
      });
}

std::vector<Moments> FoldedData::ForEachTraining(
    Index grain, absl::FunctionRef<Moments(Range, const Vector&)> measure,
    absl::FunctionRef<void(int, const Moments&)> visit) const {
  std::vector<Moments> parts(splits.size() - 1);
  ParallelFor(std::ssize(parts), grain, [&](Index begin, Index end) {
    for (Index t = begin + 1; t <= end; ++t) {
      const Split& split = splits[t];
      if (split.trained_as == t)
        parts[t - 1] = has_folds() ? measure(split.held, weights)
                                   : measure({0, rows()}, split.training);
    }
  });
  if (has_folds()) {
    int t = 0;
    ForEachSplit(parts, [&](const Moments& moments) { visit(t++, moments); });
    return parts;
  }
  visit(0, measure({0, rows()}, weights));
  for (int t = 1; t < std::ssize(splits); ++t)
    visit(t, parts[splits[t].trained_as - 1]);
  return {};
}

Vector FoldedData::RowWeights(int split) const {
  const Split& own = splits[split];
  Vector shares =
      (own.training.size() > 0 ? own.training : weights) / own.weight;
  shares.segment(own.held.begin, own.held.size).setZero();
  return shares;
}

Vector FoldedData::TargetsOf(const std::vector<int>& chosen) const {
  return targets()(Eigen::all, chosen).reshaped<Eigen::RowMajor>();
}

Vector FoldedData::Predict(int split, const std::vector<int>& chosen,
                           const Vector& intercepts, const Vector& beta) const {
  const Split& own = splits[split];
  const Range span{chosen.front(), chosen.back() + 1 - chosen.front()};
  const Matrix coefficients =
      ByPredictor(beta, intercepts.size()) * own.inverse_scales.asDiagonal();
  const Matrix combined = features->Combine(coefficients, span);
  Vector predictors(intercepts.size() * std::ssize(chosen));
  for (Index k = 0, at = 0; k < intercepts.size(); ++k) {
    const double shift = intercepts[k] - coefficients.row(k).dot(own.means);
    for (const int row : chosen)
      predictors[at++] = combined(k, row - span.begin) + shift + offsets[row];
  }
  return predictors;
}

}  // namespace bezmap
