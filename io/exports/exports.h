#ifndef BEZMAP_IO_EXPORTS_EXPORTS_H_
#define BEZMAP_IO_EXPORTS_EXPORTS_H_

#include <string>
#include <utility>
#include <vector>

#include "core/problem/model.h"

namespace bezmap {

// A model as something that another program runs. Each gives the model's
// ColumnNames from the columns that it was tuned on, and nothing for a row that
// `predict` would leave empty. Levels must be spelled as in training.

inline constexpr const char* kDefaultTable = "data";

// One SELECT from `table`, in standard SQL with EXP. The `kept` columns come
// first.
std::string ToSql(const Model& model, const std::string& table,
                  const std::vector<std::string>& kept);

// An ONNX graph with an input of shape (rows, 1) for each column, of doubles or
// of strings, and such an output for each of the model's.
std::string ToOnnx(const Model& model);

// What a text column adds to each linear predictor: a row for each of its
// levels, and then one for any other, which is NaN without imputation. `first`
// is its first feature.
Matrix EffectsOfLevels(const Model& model, const Input& input, Index first);

// Each text that stands for one of a column's levels, and that level.
std::vector<std::pair<std::string, Index>> SpellingsOfLevels(
    const Model& model, const Input& input);

}  // namespace bezmap

#endif  // BEZMAP_IO_EXPORTS_EXPORTS_H_
