#include "core/problem/stand_in.h"

#include <cmath>
#include <utility>

#include "core/base/status.h"

namespace bezmap {

StandIn::StandIn(RegressionSpec spec, const DataSummary& summary)
    : spec_(std::move(spec)),
      model_(summary.loss_model),
      fold_weights_(summary.fold_weights) {}

// A factor of r rows is spread over r + 1 by Helmert's contrasts, which are
// orthonormal and sum to zero.
Dataset StandIn::MakeRows() const {
  const Index features = std::ssize(spec_.features);
  const Index targets = spec_.family->traits().targets;
  Index rows = 0;
  for (const LossModel::Fold& fold : model_->folds)
    rows += fold.factor.rows() + 1;
  Dataset data{.dense = Matrix(features, rows),
               .targets = Matrix(targets, rows),
               .weights = Vector(rows)};
  for (int f = 0; const auto& [means, factor] : model_->folds) {
    const auto count = static_cast<double>(factor.rows() + 1);
    Vector later = Vector::Zero(features + targets);
    for (Index i = factor.rows(); i >= 0; --i) {
      Vector row = means + later;
      if (i > 0) {
        const auto k = static_cast<double>(i);
        const Vector step =
            std::sqrt(count / (k * (k + 1))) * factor.row(i - 1);
        row -= k * step;
        later += step;
      }
      const Index at = std::ssize(data.folds);
      data.dense.col(at) = row.head(features);
      data.targets.col(at) = row.tail(targets);
      data.weights[at] = fold_weights_[f] / count;
      data.folds.push_back(f);
    }
    ++f;
  }
  return data;
}

absl::StatusOr<Sample> StandIn::Solve(const Task& task,
                                      const Vector& start) const {
  std::call_once(set_up_,
                 [&] { regression_ = Regression::Create(MakeRows(), spec_); });
  BEZMAP_RETURN_IF_ERROR(regression_.status());
  return (*regression_)->Solve(task, start);
}

}  // namespace bezmap
