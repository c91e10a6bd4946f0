#include "io/exports/exports.h"

#include "io/labels.h"

namespace bezmap {

Matrix EffectsOfLevels(const Model& model, const Input& input, Index first) {
  const auto own = model.coefficients.middleCols(first, input.width());
  Matrix effects = Matrix::Zero(std::ssize(input.levels) + 1, own.rows());
  effects.middleRows(input.reference_levels(), input.width()) = own.transpose();
  effects.bottomRows(1).setConstant(kUndefined);
  if (model.schema.impute)
    effects.bottomRows(1) =
        own.lazyProduct(model.schema.fills.segment(first, input.width()))
            .transpose();
  return effects;
}

std::vector<std::pair<std::string, Index>> SpellingsOfLevels(
    const Model& model, const Input& input) {
  std::vector<std::pair<std::string, Index>> spellings;
  spellings.reserve(input.levels.size());
  for (const std::string& level : input.levels)
    spellings.emplace_back(level, std::ssize(spellings));
  if (!model.schema.impute || input.levels.back() != Input::kMissingLevel)
    return spellings;
  for (const char* mark : kMissingMarks)
    spellings.emplace_back(mark, std::ssize(input.levels) - 1);
  return spellings;
}

}  // namespace bezmap
