#include "core/problem/model.h"

#include <algorithm>
#include <cmath>

#include "core/data/moments.h"
#include "core/loss/measure.h"

namespace bezmap {

std::vector<std::string> Model::ColumnNames() const {
  std::vector<std::string> names;
  names.reserve(schema.targets.size() + schema.classes.size() + 1);
  for (const std::string& name : schema.targets)
    names.push_back("prediction." + name);
  if (names.empty()) names = {"prediction"};
  for (const std::string& name : schema.classes)
    names.push_back("probability." + name);
  return names;
}

Matrix Model::Predict(const Dataset& rows) const {
  const Matrix predictors = LinearPredictors(rows, intercepts, coefficients);
  Matrix means = family->Means(predictors.reshaped<Eigen::RowMajor>())
                     .reshaped<Eigen::RowMajor>(predictors.rows(), rows.rows());
  if (family->traits().link != Family::Link::kLogit) return means;
  Matrix both(2, rows.rows());
  both << 1 - means.array(), means;
  return both;
}

std::vector<std::pair<std::string, double>> Model::Measures(
    const Dataset& rows) const {
  const Vector predictors = LinearPredictors(rows, intercepts, coefficients)
                                .reshaped<Eigen::RowMajor>();
  Vector shares =
      rows.weights.size() > 0 ? rows.weights : Vector::Ones(rows.rows());
  shares /= shares.sum();
  const auto score = [&](Measure measure) {
    return Score(measure, *family, 1, rows.target(), predictors, shares);
  };
  // Unlike a fold's, these are not clipped.
  const double loss = family->Value(rows.target(), shares, predictors);
  const double deviance =
      std::max(2 * (loss - family->LeastValue(rows.target(), shares)), 0.0);
  const Family::Traits& traits = family->traits();
  if (traits.ranks_rows)
    return {{"deviance", deviance},
            {"c_index", 1 - score(Measure::kConcordance)}};
  if (traits.has_classes) {
    std::vector<std::pair<std::string, double>> measures = {
        {"deviance", deviance},
        {"log_loss", loss},
        {"accuracy", 1 - score(Measure::kMisclassification)}};
    if (traits.predictors == 1)
      measures.emplace_back("auc", 1 - score(Measure::kAuc));
    return measures;
  }
  const double square = score(Measure::kSquaredError);
  const double variance = Moments::Of(rows.targets, shares).scatter.sum();
  return {{"rmse", std::sqrt(square / traits.targets)},
          {"mae", score(Measure::kAbsoluteError) / traits.targets},
          {"r2", variance > 0 ? 1 - square / variance : kUndefined},
          {"deviance", deviance}};
}

}  // namespace bezmap
