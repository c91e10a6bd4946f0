#ifndef BEZMAP_CORE_PROBLEM_MODEL_H_
#define BEZMAP_CORE_PROBLEM_MODEL_H_

#include <memory>
#include <string>
#include <vector>

#include "core/data/dataset.h"
#include "core/data/schema.h"
#include "core/loss/family.h"

namespace bezmap {

// A regression's model with all that it takes to apply it, in the user's units.
struct Model {
  std::shared_ptr<const Family> family;
  Schema schema;
  // For each linear predictor, an entry and a row.
  Vector intercepts;
  Matrix coefficients;

  // "prediction" and then, with classes, "probability.CLASS" for each. With
  // several targets, "prediction.TARGET" for each.
  std::vector<std::string> ColumnNames() const;

  // A row for each class's probability, or else for each expected target.
  Matrix Predict(const Dataset& rows) const;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_MODEL_H_
