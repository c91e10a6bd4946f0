#include "client/training_data.h"

#include <utility>
#include <vector>

#include "core/base/status.h"
#include "io/data_file.h"
#include "proto/coding.h"
#include "proto/data.h"
#include "proto/fields.h"
#include "proto/problem.h"

namespace bezmap {
namespace {

absl::StatusOr<Schema> SchemaOf(const v1::BuiltinProblem& problem) {
  BEZMAP_ASSIGN_OR_RETURN(std::vector<Input> inputs, InputsOf(problem));
  const v1::DataRecipe& recipe = problem.recipe();
  return Schema{recipe.target(),
                recipe.fold_column(),
                recipe.cv_group(),
                recipe.weight_column(),
                recipe.offset_column(),
                recipe.drop_missing(),
                problem.family() == v1::BuiltinProblem::FAMILY_BINOMIAL,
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

absl::Status CheckRows(const v1::BuiltinProblem& problem,
                       const FileRows& file) {
  const auto place = [&](Index row) {
    return absl::StrCat("line ", file.lines[row]);
  };
  const auto target = file.data.columns.bottomRows(1);
  for (Index row = 0; row < target.cols(); ++row) {
    if (const char* fault =
            FaultOfTarget(FromProto(problem.family()), target(0, row))) {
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

// Rows of no weight take no part, as if they were not there.
absl::Status DealFolds(const v1::BuiltinProblem& problem, uint64_t seed,
                       FileRows& file) {
  Dataset& data = file.data;
  std::vector<int> rows;
  std::vector<int> units;
  std::vector<int> renumbered(data.rows(), -1);
  for (int row = 0, count = 0; row < data.rows(); ++row) {
    if (data.weights.size() > 0 && data.weights[row] == 0) continue;
    int& unit =
        renumbered[file.units.of_row().empty() ? row
                                               : file.units.of_row()[row]];
    if (unit < 0) unit = count++;
    rows.push_back(row);
    units.push_back(unit);
  }
  if (problem.recipe().fold_column().empty()) {
    const Vector classes =
        problem.classes().empty() ? Vector() : data.target()(rows);
    BEZMAP_ASSIGN_OR_RETURN(
        units, AssignFolds(units, problem.recipe().folds(), seed, classes));
  }
  data.folds.resize(data.rows());
  for (size_t i = 0; i < rows.size(); ++i) data.folds[rows[i]] = units[i];
  return absl::OkStatus();
}

absl::StatusOr<Dataset> Finish(FileRows file, const v1::BuiltinProblem& problem,
                               uint64_t seed) {
  BEZMAP_RETURN_IF_ERROR(CheckRows(problem, file));
  BEZMAP_RETURN_IF_ERROR(DealFolds(problem, seed, file));
  BEZMAP_RETURN_IF_ERROR(CheckDataset(file.data, FromProto(problem.family()),
                                      FromProto(problem.measure())));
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
