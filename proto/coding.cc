#include "proto/coding.h"

#include <optional>

#include "core/base/status.h"
#include "proto/fields.h"
#include "proto/problem.h"

namespace bezmap {

namespace {

void SetInputs(const std::vector<Input>& inputs, v1::BuiltinProblem& problem) {
  for (const Input& input : inputs) {
    if (!input.levels.empty()) {
      v1::TextColumn& column = *problem.add_text_columns();
      column.set_name(input.name);
      column.set_first_feature(problem.features_size());
      column.set_all_levels(input.all_levels);
      Assign(input.levels, column.mutable_levels());
    }
    for (const std::string& name : input.FeatureNames())
      problem.add_features(name);
  }
}

absl::StatusOr<std::vector<Input>> InputsOf(const v1::BuiltinProblem& problem) {
  std::vector<Input> inputs;
  auto text = problem.text_columns().begin();
  Index feature = 0;
  for (; feature < problem.features_size(); feature += inputs.back().width()) {
    if (text != problem.text_columns().end() &&
        text->first_feature() == feature && !text->levels().empty()) {
      inputs.push_back(
          {text->name(), ListOf(text->levels()), text->all_levels()});
      ++text;
    } else {
      inputs.push_back({problem.features(static_cast<int>(feature))});
    }
  }
  if (text != problem.text_columns().end() ||
      feature > problem.features_size()) {
    return Invalid("text_columns must cover runs of the features, in order");
  }
  return inputs;
}

}  // namespace

void SetSchema(const Schema& schema, v1::BuiltinProblem& problem) {
  v1::DataRecipe& recipe = *problem.mutable_recipe();
  recipe.set_target(schema.target);
  Assign(schema.targets, recipe.mutable_targets());
  recipe.set_event_column(schema.event_column);
  recipe.set_strata_column(schema.strata_column);
  recipe.set_positive(schema.positive);
  recipe.set_fold_column(schema.fold_column);
  recipe.set_cv_group(schema.cv_group);
  recipe.set_time_column(schema.time_column);
  recipe.set_holdout_column(schema.holdout_column);
  recipe.set_weight_column(schema.weight_column);
  recipe.set_offset_column(schema.offset_column);
  if (!schema.fold_column.empty()) recipe.clear_folds();
  problem.clear_features();
  SetInputs(schema.inputs, problem);
  Assign(schema.classes, problem.mutable_classes());
  Assign(schema.fills, problem.mutable_fills());
  problem.set_sparse_table(schema.sparse_table);
  problem.clear_indices();
  if (schema.indices) {
    problem.mutable_indices()->set_first(schema.indices->first);
    problem.mutable_indices()->set_last(schema.indices->last);
  }
}

absl::StatusOr<Schema> SchemaOf(const v1::BuiltinProblem& problem) {
  BEZMAP_ASSIGN_OR_RETURN(std::vector<Input> inputs, InputsOf(problem));
  const v1::DataRecipe& recipe = problem.recipe();
  if (problem.fills_size() != (recipe.impute() ? problem.features_size() : 0) ||
      !ViewOf(problem.fills()).allFinite())
    return Invalid(
        "fills needs a number for each feature, and goes with recipe.impute");
  std::optional<IndexRange> indices;
  if (problem.has_indices())
    indices = {problem.indices().first(), problem.indices().last()};
  if (indices && (indices->size() < problem.features_size() ||
                  !problem.text_columns().empty()))
    return Invalid(
        "indices must span the features, and cannot go with text_columns");
  // A custom problem's coding has no family, and no target to read.
  const auto family = FamilyOf(problem);
  return Schema{.target = recipe.target(),
                .targets = ListOf(recipe.targets()),
                .event_column = recipe.event_column(),
                .strata_column = recipe.strata_column(),
                .fold_column = recipe.fold_column(),
                .cv_group = recipe.cv_group(),
                .time_column = recipe.time_column(),
                .holdout_column = recipe.holdout_column(),
                .weight_column = recipe.weight_column(),
                .offset_column = recipe.offset_column(),
                .drop_missing = recipe.drop_missing(),
                .impute = recipe.impute(),
                .has_classes = family.ok() && (*family)->traits().has_classes,
                .many_classes =
                    problem.family() == v1::BuiltinProblem::FAMILY_MULTINOMIAL,
                .positive = recipe.positive(),
                .inputs = std::move(inputs),
                .classes = ListOf(problem.classes()),
                .fills = ViewOf(problem.fills()),
                .indices = indices,
                .sparse_table = problem.sparse_table()};
}

}  // namespace bezmap
