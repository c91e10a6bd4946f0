#include "core/problem/loss_model.h"

#include <algorithm>
#include <cmath>

#include "core/base/status.h"

namespace bezmap {

absl::Status CheckLossModel(const LossModel& model, Index features,
                            Index predictors, Index folds) {
  const Index size = features * predictors;
  const auto has_shape = [](const auto& values, Index rows, Index columns) {
    return values.rows() == rows && values.cols() == columns &&
           (values.array().abs() < 1e150).all();
  };
  Index values = 0;
  bool fits = size <= LossModel::kMaxCoefficients &&
              (model.is_exact() ? std::ssize(model.folds) == folds &&
                                      model.expansions.empty()
                                : !model.expansions.empty() &&
                                      has_shape(model.null_gradient, size, 1));
  for (const auto& [means, factor] : model.folds) {
    fits = fits && has_shape(means, features + predictors, 1) &&
           has_shape(factor, factor.rows(), features + predictors);
    values += factor.size();
  }
  for (double before = kInfinity;
       const auto& [loss, hessian, slopes] : model.expansions) {
    fits = fits && std::isfinite(loss) && loss < before &&
           has_shape(hessian, size, size) &&
           has_shape(slopes, predictors, size);
    before = loss;
  }
  if (fits && values <= LossModel::kMaxFoldValues) return absl::OkStatus();
  return Invalid("summary.loss_model does not fit the problem");
}

}  // namespace bezmap
