#include "core/problem/scorer.h"

#include <algorithm>
#include <cmath>

#include "core/loss/measure.h"

namespace bezmap {

void Scorer::Add(const Dataset& rows) {
  const Family& family = *model_.family;
  const Vector predictors =
      LinearPredictors(rows, model_.intercepts, model_.coefficients)
          .reshaped<Eigen::RowMajor>();
  Vector shares =
      rows.weights.size() > 0 ? rows.weights : Vector::Ones(rows.rows());
  if (weight_ == 0) unit_ = shares.sum();
  const double weight = shares.sum() / unit_;
  shares /= shares.sum();
  weight_ += weight;
  const auto update = [&](double& mean, double value) {
    mean += (value - mean) * (weight / weight_);
  };
  const auto score = [&](Measure measure) {
    return Score(measure, family, 1, rows.target(), predictors, shares);
  };
  // Unlike a fold's, these are not clipped.
  const double loss = family.Value(rows.target(), shares, predictors);
  update(loss_, loss);
  update(deviance_,
         std::max(2 * (loss - family.LeastValue(rows.target(), shares)), 0.0));
  if (family.traits().ranks_rows) {
    discordance_ = score(Measure::kConcordance);
  } else if (family.traits().has_classes) {
    update(misclassified_, score(Measure::kMisclassification));
    if (family.traits().predictors == 1)
      KeepForAuc(predictors, rows.target(), weight * shares);
  } else {
    update(squared_error_, score(Measure::kSquaredError));
    update(absolute_error_, score(Measure::kAbsoluteError));
    targets_.Merge(Moments::Of(rows.targets, weight * shares));
  }
}

void Scorer::KeepForAuc(const Vector& predictors, const VectorView& targets,
                        const Vector& weights) {
  for (Index i = 0; i < weights.size(); ++i) {
    if (weights[i] == 0) continue;
    if (run_predictors_.empty() || run_predictors_.back() != predictors[i]) {
      run_predictors_.push_back(predictors[i]);
      run_targets_.push_back(0);
      run_weights_.push_back(0);
    }
    run_weights_.back() += weights[i];
    run_targets_.back() +=
        (targets[i] - run_targets_.back()) * (weights[i] / run_weights_.back());
  }
}

std::vector<std::pair<std::string, double>> Scorer::Measures() const {
  const Family::Traits& traits = model_.family->traits();
  if (traits.ranks_rows)
    return {{"deviance", deviance_}, {"c_index", 1 - discordance_}};
  if (traits.has_classes) {
    std::vector<std::pair<std::string, double>> measures = {
        {"deviance", deviance_},
        {"log_loss", loss_},
        {"accuracy", 1 - misclassified_}};
    const auto view = [](const std::vector<double>& list) {
      return Eigen::Map<const Vector>(list.data(), std::ssize(list));
    };
    if (traits.predictors == 1) {
      measures.emplace_back(
          "auc", 1 - Score(Measure::kAuc, *model_.family, 1, view(run_targets_),
                           view(run_predictors_), view(run_weights_)));
    }
    return measures;
  }
  const double variance = targets_.scatter.sum() / weight_;
  return {{"rmse", std::sqrt(squared_error_ / traits.targets)},
          {"mae", absolute_error_ / traits.targets},
          {"r2", variance > 0 ? 1 - squared_error_ / variance : kUndefined},
          {"deviance", deviance_}};
}

}  // namespace bezmap
