#include "client/training_data.h"

#include <array>
#include <filesystem>
#include <utility>

#include "core/base/status.h"
#include "core/data/splits.h"
#include "core/problem/regression.h"
#include "io/data_file.h"
#include "io/files.h"
#include "io/names.h"
#include "io/times.h"
#include "proto/coding.h"
#include "proto/data.h"
#include "proto/digest.h"
#include "proto/enums.h"
#include "proto/problem.h"

namespace bezmap {
namespace {

absl::Status CheckRecipe(const v1::DataRecipe& recipe) {
  const bool holds_out =
      recipe.holdout_share() != 0 || !recipe.holdout_column().empty();
  const std::array columns = {recipe.fold_column(), recipe.cv_group(),
                              recipe.time_column(), recipe.holdout_column()};
  if (std::ranges::count(columns, "") + 1 < std::ssize(columns))
    return Invalid(
        "give only one of --fold-column, --cv-group, --time-column and a "
        "column for --holdout");
  if (holds_out && !recipe.fold_column().empty())
    return Invalid("give --fold-column or --holdout, not both");
  if (recipe.repeats() < 0 || recipe.repeats() > kMaxFolds)
    return Invalid("--repeats is ", recipe.repeats(), " but must be 1 to ",
                   kMaxFolds);
  if (recipe.repeats() > 1 && (holds_out || !recipe.fold_column().empty() ||
                               !recipe.time_column().empty()))
    return Invalid(
        "--repeats is for random folds, so leave out --fold-column, "
        "--time-column and --holdout");
  return absl::OkStatus();
}

absl::Status HoldOutByColumn(const v1::DataRecipe& recipe, FileRows& rows) {
  Labels wanted;
  wanted.Add(recipe.holdout_value());
  const absl::StatusOr<int> held = wanted.MatchTexts(rows.units.texts())[0];
  if (!held.ok())
    return Invalid("the held-out value ", Quote(recipe.holdout_value()), " ",
                   held.status().message());
  rows.data.splits.resize(1, rows.data.rows());
  std::ranges::transform(
      rows.units.of_row(), rows.data.splits.data(),
      [&](int text) { return text == *held ? Dataset::kHeldOut : 1; });
  return absl::OkStatus();
}

absl::Status Split(const v1::DataRecipe& recipe, Folding folding,
                   FileRows& rows) {
  Dataset& data = rows.data;
  if (recipe.fold_column().empty()) folding.folds = recipe.folds();
  const bool has_units =
      !recipe.fold_column().empty() || !recipe.cv_group().empty();
  const std::vector<int> units =
      has_units ? rows.units.of_row() : std::vector<int>();
  Vector times;
  if (!recipe.time_column().empty()) {
    BEZMAP_ASSIGN_OR_RETURN(times, ParseTimes(rows.units, [&](Index row) {
                              return rows.PlaceOf(row);
                            }));
  }
  if (!recipe.holdout_column().empty())
    BEZMAP_RETURN_IF_ERROR(HoldOutByColumn(recipe, rows));
  if (recipe.holdout_share() != 0)
    BEZMAP_RETURN_IF_ERROR(
        HoldOut(recipe.holdout_share(), times, units, folding, data));
  if (data.splits.rows() == 1) return CutSingleSplit(units, folding, data);
  if (data.splits.rows() > 1) {
    data.folds.assign(data.rows(), 0);
    return absl::OkStatus();
  }
  if (times.size() > 0) return ChainForward(times, recipe.folds(), data);
  return recipe.repeats() > 1
             ? RepeatFolds(units, folding, recipe.repeats(), data)
             : DealFolds(units, folding, data);
}

}  // namespace

absl::StatusOr<Schema> StartSchema(const v1::BuiltinProblem& problem,
                                   ColumnChoices& choices) {
  BEZMAP_RETURN_IF_ERROR(CheckRecipe(problem.recipe()));
  BEZMAP_ASSIGN_OR_RETURN(Schema schema, SchemaOf(problem));
  BEZMAP_ASSIGN_OR_RETURN(const auto family, FamilyOf(problem));
  const Family::Traits& traits = family->traits();
  if (problem.recipe().balanced() && !traits.has_classes)
    return Invalid("--class-weight is for a target of classes");
  if (!schema.positive.empty() && !traits.ranks_rows &&
      traits.link != Family::Link::kLogit)
    return Invalid("--positive is for the binomial and cox families");
  if (traits.ranks_rows && schema.event_column.empty())
    return Invalid("the cox family needs --event-column");
  if (!traits.ranks_rows &&
      !(schema.event_column + schema.strata_column).empty())
    return Invalid("--event-column and --strata-column are for the cox family");
  choices.no_reference = problem.no_intercept() && !traits.ranks_rows;
  choices.prefers_dense = traits.least_squares || traits.is_coupled();
  return schema;
}

absl::StatusOr<Dataset> FinishData(FileRows rows, const v1::SessionSpec& spec) {
  const v1::BuiltinProblem& problem = spec.builtin();
  BEZMAP_ASSIGN_OR_RETURN(const auto family, FamilyOf(problem));
  BEZMAP_ASSIGN_OR_RETURN(const Measure measure,
                          kMeasures.FromProto(problem.measure()));
  BEZMAP_ASSIGN_OR_RETURN(const Schema schema, SchemaOf(problem));
  BEZMAP_RETURN_IF_ERROR(CheckRows(rows, schema, *family));
  BEZMAP_RETURN_IF_ERROR(Split(
      problem.recipe(),
      {.seed = spec.seed(), .stratum = family->traits().stratum()}, rows));
  if (problem.recipe().balanced()) BalanceClasses(rows.data);
  BEZMAP_RETURN_IF_ERROR(CheckDataset(rows.data, *family, measure));
  return std::move(rows.data);
}

absl::StatusOr<Dataset> ReadTrainingData(const std::string& path,
                                         ColumnChoices choices,
                                         v1::SessionSpec& spec) {
  BEZMAP_ASSIGN_OR_RETURN(Schema schema, StartSchema(spec.builtin(), choices));
  BEZMAP_ASSIGN_OR_RETURN(std::string content, ReadFile(path));
  if (const std::string name = std::filesystem::path(path).filename();
      IsUtf8(name))
    spec.mutable_provenance()->set_file(name);
  // Only a map or a server would keep it.
  if (!spec.skip_map())
    spec.mutable_provenance()->set_file_sha256(HexSha256({content}));
  BEZMAP_ASSIGN_OR_RETURN(FileRows rows,
                          ReadDataFile(path, std::move(content), schema,
                                       Purpose::kNewProblem, choices));
  SetSchema(schema, *spec.mutable_builtin());
  return FinishData(std::move(rows), spec);
}

absl::StatusOr<Dataset> ReadSessionData(const std::string& path,
                                        const v1::SessionSpec& spec) {
  BEZMAP_ASSIGN_OR_RETURN(Schema schema, SchemaOf(spec.builtin()));
  BEZMAP_ASSIGN_OR_RETURN(std::string content, ReadFile(path));
  BEZMAP_ASSIGN_OR_RETURN(
      FileRows rows,
      ReadDataFile(path, std::move(content), schema, Purpose::kTraining));
  BEZMAP_ASSIGN_OR_RETURN(Dataset data, FinishData(std::move(rows), spec));
  if (DataVersion(data) != spec.data_version()) {
    return NotReady(path,
                    " is not the data that was tuned on: its values, their "
                    "order or its folds differ");
  }
  return data;
}

}  // namespace bezmap
