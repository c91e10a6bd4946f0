#include "core/problem/model.h"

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

}  // namespace bezmap
