#include "core/data/folded_data.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/parallel.h"

namespace bezmap {

FoldedData::FoldedData(Dataset data, TargetScaling scaling) {
  if (data.weights.size() == 0) data.weights.setOnes(data.rows());
  if (data.offsets.size() == 0) data.offsets.setZero(data.rows());
  Matrix& own_target = data.targets;
  if (scaling != TargetScaling::kNone) {
    own_target -= data.offsets.transpose();
    data.offsets.setZero();
    const Moments moments = Moments::Of(own_target, data.weights);
    target_mean = moments.means[0];
    const double deviation = moments.Scales(Vector::Zero(1))[0];
    if (deviation > 0) {
      (scaling == TargetScaling::kStandardized ? target_scale : target_spread) =
          deviation;
      own_target = (own_target.array() - target_mean) / target_scale;
    } else {
      own_target.setZero();
    }
  }

  std::vector<int> order(data.folds.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int row) { return data.folds[row]; });
  target = data.target()(order);
  weights = data.weights(order);
  offsets = data.offsets(order);
  const Index values =
      data.dense.size() + data.rows() + std::ssize(data.sparse.values);
  features = data.sparse.count() > 0
                 ? MakeSparseFeatures(std::move(data.sparse), order)
                 : MakeDenseFeatures(std::move(data.dense), order);

  splits.resize(std::ranges::max(data.folds) + 2);
  for (const int fold : data.folds) ++splits[fold + 1].held.size;
  for (size_t t = 1; t < splits.size(); ++t)
    splits[t].held.begin = splits[t - 1].held.end();

  Matrix responses(2, rows());
  responses << target.transpose(), offsets.transpose();
  std::vector<Moments> of_features(splits.size() - 1);
  std::vector<Moments> of_responses(of_features.size());
  ParallelFor(std::ssize(of_features), 1 + 1'000'000 / values,
              [&](Index begin, Index end) {
                for (Index f = begin; f < end; ++f) {
                  const Range held = splits[f + 1].held;
                  of_features[f] = features->MomentsOn(held, weights);
                  of_responses[f] =
                      Moments::Of(responses.middleCols(held.begin, held.size),
                                  weights.segment(held.begin, held.size));
                }
              });
  auto split = splits.begin();
  ForEachSplit(of_features, [&](const Moments& moments) {
    split->weight = moments.weight;
    split->means = moments.means;
    const Vector& scales = split->scales = moments.Scales(features->origin());
    (split++)->inverse_scales =
        (scales.array() > 0).select(scales.cwiseInverse(), 0);
  });
  split = splits.begin();
  ForEachSplit(of_responses, [&](const Moments& moments) {
    (split++)->constant_target =
        moments.Scales(Eigen::Vector2d(target_mean / target_scale, 0))
            .isZero(0);
  });
}

Vector FoldedData::RowWeights(int split) const {
  const Split& own = splits[split];
  Vector shares = weights / own.weight;
  shares.segment(own.held.begin, own.held.size).setZero();
  return shares;
}

Vector FoldedData::PredictHeld(int split, double intercept,
                               const Vector& beta) const {
  const Split& own = splits[split];
  const Vector coefficients = beta.cwiseProduct(own.inverse_scales);
  return features->Combine(coefficients.transpose(), own.held)
             .transpose()
             .array() +
         (intercept - coefficients.dot(own.means)) +
         offsets.segment(own.held.begin, own.held.size).array();
}

}  // namespace bezmap
