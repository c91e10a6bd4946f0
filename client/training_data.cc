#include "client/training_data.h"

#include <map>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "io/labels.h"
#include "io/svmlight.h"
#include "proto/data.h"
#include "proto/fields.h"
#include "proto/problem.h"

namespace bezmap {
namespace {

absl::StatusOr<RawData> ReadRaw(const std::string& path,
                                v1::BuiltinProblem& problem, Purpose purpose,
                                const ColumnChoices& choices = {}) {
  BEZMAP_ASSIGN_OR_RETURN(std::string content, ReadText(path));
  if (IsSvmlight(content)) {
    if (!choices.categorical.empty())
      return Invalid("an svmlight file has no categorical columns");
    problem.mutable_recipe()->clear_target();
    return At(ReadSvmlight(content, problem, purpose, choices.excluded), path);
  }
  std::string expected = problem.recipe().target();
  if (purpose == Purpose::kPrediction) {
    BEZMAP_ASSIGN_OR_RETURN(const std::vector<Input> inputs, InputsOf(problem));
    expected = inputs[0].name;
  }
  BEZMAP_ASSIGN_OR_RETURN(const Table table,
                          Table::Parse(path, std::move(content), expected));
  return ReadTableData(table, problem, purpose, choices);
}

absl::Status CodeTarget(const v1::BuiltinProblem& problem, RawData& raw) {
  const auto place = [&](Index row) {
    return absl::StrCat("line ", raw.lines[row]);
  };
  auto target = raw.data.columns.bottomRows(1);
  if (!problem.classes().empty()) {
    BEZMAP_ASSIGN_OR_RETURN(
        const std::vector<int> classes,
        MatchLevels(problem.recipe().target(), ListOf(problem.classes()),
                    raw.classes, place));
    std::ranges::copy(classes, target.data());
  }
  for (Index row = 0; row < target.cols(); ++row) {
    if (const char* fault =
            FaultOfTarget(FromProto(problem.family()), target(0, row))) {
      return Invalid(place(row), ", column '", problem.recipe().target(),
                     "': it is ", target(0, row), ", but ", fault);
    }
    if (raw.data.weights.size() > 0 && raw.data.weights[row] < 0) {
      return Invalid(place(row), ", column '", problem.recipe().weight_column(),
                     "': the weight ", raw.data.weights[row], " is negative");
    }
  }
  return absl::OkStatus();
}

// Rows of no weight take no part, as if they were not there.
absl::Status DealFolds(const v1::BuiltinProblem& problem, uint64_t seed,
                       RawData& raw) {
  Dataset& data = raw.data;
  std::vector<int> rows;
  std::vector<int> units;
  std::vector<int> renumbered(data.rows(), -1);
  for (int row = 0, count = 0; row < data.rows(); ++row) {
    if (data.weights.size() > 0 && data.weights[row] == 0) continue;
    int& unit =
        renumbered[raw.units.of_row.empty() ? row : raw.units.of_row[row]];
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

absl::StatusOr<Dataset> Finish(RawData raw, const v1::BuiltinProblem& problem,
                               uint64_t seed) {
  BEZMAP_RETURN_IF_ERROR(CodeTarget(problem, raw));
  BEZMAP_RETURN_IF_ERROR(DealFolds(problem, seed, raw));
  BEZMAP_RETURN_IF_ERROR(CheckDataset(raw.data, FromProto(problem.family()),
                                      FromProto(problem.measure())));
  return std::move(raw.data);
}

}  // namespace

absl::StatusOr<Dataset> ReadTrainingData(const std::string& path,
                                         const ColumnChoices& choices,
                                         uint64_t seed,
                                         v1::BuiltinProblem& problem) {
  BEZMAP_ASSIGN_OR_RETURN(
      RawData raw, ReadRaw(path, problem, Purpose::kNewProblem, choices));
  SetInputs(raw.inputs, problem);
  if (!problem.recipe().fold_column().empty())
    problem.mutable_recipe()->clear_folds();
  if (problem.family() == v1::BuiltinProblem::FAMILY_BINOMIAL) {
    const std::vector<std::string> classes = SortedLevels(raw.classes);
    if (classes.size() != 2) {
      return Invalid(path, ": a binomial target has two classes, and this has ",
                     classes.size(), ": ", ListSome(classes));
    }
    Assign(classes, problem.mutable_classes());
  }
  return At(Finish(std::move(raw), problem, seed), path);
}

absl::StatusOr<Dataset> ReadSessionData(const std::string& path,
                                        const v1::SessionSpec& spec) {
  v1::BuiltinProblem problem = spec.builtin();
  BEZMAP_ASSIGN_OR_RETURN(RawData raw,
                          ReadRaw(path, problem, Purpose::kTraining));
  BEZMAP_ASSIGN_OR_RETURN(
      Dataset data, At(Finish(std::move(raw), problem, spec.seed()), path));
  if (DataVersion(data) != spec.data_version()) {
    return NotReady(path,
                    " is not the data that was tuned on: its values, their "
                    "order or its folds differ");
  }
  return data;
}

absl::StatusOr<Dataset> ReadNewRows(const std::string& path,
                                    v1::BuiltinProblem problem) {
  BEZMAP_ASSIGN_OR_RETURN(RawData raw,
                          ReadRaw(path, problem, Purpose::kPrediction));
  return std::move(raw.data);
}

}  // namespace bezmap
