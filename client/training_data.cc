#include "client/training_data.h"

#include <numeric>
#include <optional>
#include <utility>

#include "client/table.h"
#include "core/base/status.h"
#include "proto/data.h"

namespace bezmap {
namespace {

// The columns that are not features.
struct Roles {
  int target;
  std::optional<int> label;  // Folds, or the units that folds keep whole.
};

absl::StatusOr<Roles> FindRoles(const Table& table,
                                const v1::DataRecipe& recipe) {
  Roles roles{};
  BEZMAP_ASSIGN_OR_RETURN(roles.target, table.Find(recipe.target()));
  const std::string& label =
      recipe.fold_column().empty() ? recipe.cv_group() : recipe.fold_column();
  if (label.empty()) return roles;
  BEZMAP_ASSIGN_OR_RETURN(roles.label, table.Find(label));
  if (roles.label == roles.target) {
    return Invalid("the column '", label,
                   "' cannot be both the target and the folds");
  }
  return roles;
}

absl::StatusOr<Dataset> ReadDataset(const Table& table,
                                    std::vector<int> features,
                                    const Roles& roles,
                                    const v1::DataRecipe& recipe,
                                    uint64_t seed) {
  features.push_back(roles.target);
  BEZMAP_ASSIGN_OR_RETURN(Columns columns, table.Read(features, roles.label));
  Dataset data{std::move(columns.numbers), std::move(columns.labels)};
  if (!roles.label) {
    data.folds.resize(data.rows());
    std::iota(data.folds.begin(), data.folds.end(), 0);
  }
  if (recipe.fold_column().empty()) {
    BEZMAP_ASSIGN_OR_RETURN(
        data.folds,
        At(AssignFolds(data.folds, recipe.folds(), seed), table.path()));
  }
  BEZMAP_RETURN_IF_ERROR(At(CheckedFoldSizes(data).status(), table.path()));
  return data;
}

}  // namespace

absl::StatusOr<TrainingData> ReadTrainingData(const std::string& path,
                                              const v1::DataRecipe& recipe,
                                              uint64_t seed) {
  BEZMAP_ASSIGN_OR_RETURN(const Table table,
                          Table::Open(path, recipe.target()));
  BEZMAP_ASSIGN_OR_RETURN(const Roles roles, FindRoles(table, recipe));
  BEZMAP_ASSIGN_OR_RETURN(std::vector<int> features, table.DataColumns());
  std::erase_if(features,
                [&](int c) { return c == roles.target || c == roles.label; });
  const std::vector<std::string>& names = table.header().names;
  TrainingData result{.recipe = recipe};
  result.recipe.set_target(names[roles.target]);
  if (roles.label && recipe.fold_column().empty()) {
    result.recipe.set_cv_group(names[*roles.label]);
  } else if (roles.label) {
    result.recipe.set_fold_column(names[*roles.label]);
    result.recipe.clear_folds();
  }
  for (const int column : features) result.features.push_back(names[column]);
  BEZMAP_ASSIGN_OR_RETURN(result.data,
                          ReadDataset(table, features, roles, recipe, seed));
  return result;
}

absl::StatusOr<Dataset> ReadSessionData(const std::string& path,
                                        const v1::SessionSpec& spec) {
  const v1::DataRecipe& recipe = spec.builtin().recipe();
  BEZMAP_ASSIGN_OR_RETURN(const Table table,
                          Table::Open(path, recipe.target()));
  BEZMAP_ASSIGN_OR_RETURN(const Roles roles, FindRoles(table, recipe));
  std::vector<int> features;
  for (const std::string& name : spec.builtin().features()) {
    BEZMAP_ASSIGN_OR_RETURN(features.emplace_back(), table.Find(name));
  }
  BEZMAP_ASSIGN_OR_RETURN(
      Dataset data, ReadDataset(table, features, roles, recipe, spec.seed()));
  if (DataVersion(data) != spec.data_version()) {
    return NotReady(path,
                    " is not the data that was tuned on: its values, their "
                    "order or its folds differ");
  }
  return data;
}

}  // namespace bezmap
