#include "proto/models.h"

#include <utility>

#include "core/base/linear.h"
#include "core/base/status.h"
#include "proto/fields.h"

namespace bezmap {
namespace {

// Empty unless the values are the lower triangle of this size.
Matrix SymmetricOf(const Doubles& values, Index size) {
  if (values.size() != size * (size + 1) / 2) return {};
  Matrix matrix(size, size);
  for (Index i = 0; i < size; ++i)
    matrix.row(i).head(i + 1) = ViewOf(values).segment(i * (i + 1) / 2, i + 1);
  MirrorLower(matrix);
  return matrix;
}

}  // namespace

v1::LossModel ToProto(const LossModel& model) {
  v1::LossModel message;
  for (const auto& [means, factor] : model.folds) {
    v1::LossModel::Fold& fold = *message.add_folds();
    Assign(means, fold.mutable_means());
    Assign(factor, fold.mutable_factor());
  }
  for (const auto& [loss, hessian, slopes] : model.expansions) {
    v1::LossModel::Expansion& expansion = *message.add_expansions();
    expansion.set_loss(loss);
    for (Index i = 0; i < hessian.rows(); ++i)
      expansion.mutable_hessian()->Add(hessian.row(i).data(),
                                       hessian.row(i).data() + i + 1);
    Assign(slopes, expansion.mutable_intercept_slopes());
  }
  Assign(model.null_gradient, message.mutable_null_gradient());
  return message;
}

std::shared_ptr<const LossModel> FromProto(const v1::LossModel& message,
                                           Index features, Index predictors) {
  const Index size = std::max<Index>(features * predictors, 1);
  LossModel model{.null_gradient = ViewOf(message.null_gradient())};
  for (const v1::LossModel::Fold& fold : message.folds()) {
    const bool whole = fold.factor_size() % (features + predictors) == 0;
    model.folds.push_back(
        {ViewOf(fold.means()),
         whole ? Matrix(RowsOf(fold.factor(), features + predictors))
               : Matrix()});
  }
  for (const v1::LossModel::Expansion& expansion : message.expansions())
    model.expansions.push_back({expansion.loss(),
                                SymmetricOf(expansion.hessian(), size),
                                RowsOf(expansion.intercept_slopes(), size)});
  return std::make_shared<LossModel>(std::move(model));
}

v1::Map::ObjectiveModel ToProto(const ObjectiveModel& model) {
  v1::Map::ObjectiveModel message;
  Assign(model.centre, message.mutable_centre());
  Assign(model.scales, message.mutable_scales());
  Assign(model.hessians, message.mutable_hessians());
  Assign(model.quadratics, message.mutable_quadratics());
  return message;
}

absl::StatusOr<std::shared_ptr<const ObjectiveModel>> FromProto(
    const v1::Map::ObjectiveModel& message, const Problem& problem) {
  const Index size = problem.outputs();
  const Index terms = CountQuadraticTerms(size);
  const ObjectiveModel model{ViewOf(message.centre()), ViewOf(message.scales()),
                             RowsOf(message.hessians(), size * size),
                             RowsOf(message.quadratics(), terms)};
  if (problem.has_loss() || model.centre.size() != size ||
      model.scales.size() != size ||
      message.hessians_size() != problem.objectives() * size * size ||
      (!message.quadratics().empty() &&
       message.quadratics_size() != problem.objectives() * terms) ||
      !model.centre.allFinite() || !(model.scales.array() > 0).all() ||
      !model.quadratics.allFinite())
    return Invalid("the map's model does not fit the problem");
  return std::make_shared<ObjectiveModel>(model);
}

}  // namespace bezmap
