#include "client/training_data.h"

#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/data/folds.h"
#include "io/data_file.h"
#include "proto/coding.h"
#include "proto/data.h"
#include "proto/enums.h"
#include "proto/fields.h"
#include "proto/problem.h"

namespace bezmap {
namespace {

absl::StatusOr<Schema> SchemaOf(const v1::BuiltinProblem& problem) {
  BEZMAP_ASSIGN_OR_RETURN(std::vector<Input> inputs, InputsOf(problem));
  // A custom problem's coding has no family, and no target to read.
  const auto family = FromProto(problem.family());
  const v1::DataRecipe& recipe = problem.recipe();
  return Schema{recipe.target(),
                recipe.fold_column(),
                recipe.cv_group(),
                recipe.weight_column(),
                recipe.offset_column(),
                recipe.drop_missing(),
                family.ok() && (*family)->traits().has_classes,
                std::move(inputs),
                ListOf(problem.classes())};
}

void SetSchema(const Schema& schema, v1::BuiltinProblem& problem) {
  v1::DataRecipe& recipe = *problem.mutable_recipe();
  recipe.set_target(schema.target);
  recipe.set_fold_column(schema.fold_column);
  recipe.set_cv_group(schema.cv_group);
  recipe.set_weight_column(schema.weight_column);
  recipe.set_offset_column(schema.offset_column);
  if (!schema.fold_column.empty()) recipe.clear_folds();
  SetInputs(schema.inputs, problem);
  Assign(schema.classes, problem.mutable_classes());
}

absl::Status CheckRows(const v1::BuiltinProblem& problem, const Family& family,
                       const FileRows& file) {
  const auto place = [&](Index row) {
    return absl::StrCat("line ", file.lines[row]);
  };
  const Matrix& target = file.data.targets;
  for (Index row = 0; row < target.cols(); ++row) {
    if (const char* fault = family.FaultOfTarget(target(0, row))) {
      return Invalid(place(row), ", column '", problem.recipe().target(),
                     "': it is ", target(0, row), ", but ", fault);
    }
    if (file.data.weights.size() > 0 && file.data.weights[row] < 0) {
      return Invalid(place(row), ", column '", problem.recipe().weight_column(),
                     "': the weight ", file.data.weights[row], " is negative");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Dataset> Finish(FileRows file, const v1::BuiltinProblem& problem,
                               uint64_t seed) {
  BEZMAP_ASSIGN_OR_RETURN(const auto family, FromProto(problem.family()));
  BEZMAP_ASSIGN_OR_RETURN(const Measure measure,
                          kMeasures.FromProto(problem.measure()));
  BEZMAP_RETURN_IF_ERROR(CheckRows(problem, *family, file));
  Folding folding{.seed = seed, .stratified = family->traits().has_classes};
  if (problem.recipe().fold_column().empty())
    folding.folds = problem.recipe().folds();
  BEZMAP_RETURN_IF_ERROR(DealFolds(file.units.of_row(), folding, file.data));
  BEZMAP_RETURN_IF_ERROR(CheckDataset(file.data, *family, measure));
  return std::move(file.data);
}

}  // namespace

absl::StatusOr<Dataset> ReadTrainingData(const std::string& path,
                                         const ColumnChoices& choices,
                                         uint64_t seed,
                                         v1::BuiltinProblem& problem) {
  BEZMAP_ASSIGN_OR_RETURN(Schema schema, SchemaOf(problem));
  BEZMAP_ASSIGN_OR_RETURN(
      FileRows file, ReadDataFile(path, schema, Purpose::kNewProblem, choices));
  SetSchema(schema, problem);
  return At(Finish(std::move(file), problem, seed), path);
}

absl::StatusOr<Dataset> ReadSessionData(const std::string& path,
                                        const v1::SessionSpec& spec) {
  const v1::BuiltinProblem& problem = spec.builtin();
  BEZMAP_ASSIGN_OR_RETURN(Schema schema, SchemaOf(problem));
  BEZMAP_ASSIGN_OR_RETURN(FileRows file,
                          ReadDataFile(path, schema, Purpose::kTraining));
  BEZMAP_ASSIGN_OR_RETURN(
      Dataset data, At(Finish(std::move(file), problem, spec.seed()), path));
  if (DataVersion(data) != spec.data_version()) {
    return NotReady(path,
                    " is not the data that was tuned on: its values, their "
                    "order or its folds differ");
  }
  return data;
}

absl::StatusOr<Dataset> ReadNewRows(const std::string& path,
                                    const v1::BuiltinProblem& problem) {
  BEZMAP_ASSIGN_OR_RETURN(Schema schema, SchemaOf(problem));
  BEZMAP_ASSIGN_OR_RETURN(FileRows file,
                          ReadDataFile(path, schema, Purpose::kPrediction));
  return std::move(file.data);
}

}  // namespace bezmap
