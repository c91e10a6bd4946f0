#include "io/data_file.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/status.h"
#include "io/files.h"
#include "io/line_reader.h"
#include "io/number.h"
#include "io/svmlight.h"
#include "io/table.h"
#include "io/table_data.h"

namespace bezmap {
namespace {

// Small beside the program itself, yet enough to spread a block's set-up thin.
constexpr size_t kBlockBytes = size_t{1} << 20U;

absl::StatusOr<FileRows> ReadSvmlightRows(const std::string& path,
                                          absl::string_view content,
                                          int64_t lines_before, Schema& schema,
                                          Purpose purpose,
                                          const ColumnChoices& choices) {
  if (!choices.categorical.empty())
    return Invalid("an svmlight file has no categorical columns");
  if (!schema.event_column.empty() && purpose != Purpose::kPrediction)
    return Invalid("an svmlight file has no column of events");
  if (!choices.kept.empty() || schema.impute)
    return Invalid(
        "an svmlight file has no columns to keep, and no missing values");
  schema.target.clear();
  return At(ReadSvmlight(content, lines_before, schema, purpose, choices),
            path);
}

absl::StatusOr<Table> ParseTable(const std::string& path, std::string content,
                                 const Schema& schema, Purpose purpose) {
  ExpectedNames expected{schema.target};
  for (const Input& input : schema.inputs) {
    if (IsFresh(purpose)) expected.inputs.push_back(input.name);
  }
  return Table::Parse(path, std::move(content), expected);
}

absl::StatusOr<FileRows> ReadRows(const std::string& path, std::string bytes,
                                  Schema& schema, Purpose purpose,
                                  const ColumnChoices& choices) {
  BEZMAP_ASSIGN_OR_RETURN(std::string content, ToText(path, std::move(bytes)));
  if (IsSvmlight(content))
    return ReadSvmlightRows(path, content, 0, schema, purpose, choices);
  BEZMAP_ASSIGN_OR_RETURN(
      const Table table, ParseTable(path, std::move(content), schema, purpose));
  return ReadTableData(table, schema, purpose, choices);
}

// Each distinct label's number, or NaN for a word or a code such as 007.
Vector ValuesOf(const Labels& labels) {
  Vector values(labels.texts().size());
  for (Index i = 0; const std::string& label : labels.texts()) {
    const std::string text = Normalize(label);
    const bool code = text.starts_with('0') && absl::ascii_isdigit(text[1]);
    const std::optional<Number> number = ParseNumber(text);
    // Adding zero turns a negative zero into a plain one.
    values[i++] = number && !code ? number->value + 0.0 : kUndefined;
  }
  return values;
}

// Turns classes into 0 and 1. With row weights, numbers from 0 to 1 are the
// proportions of successes in that many trials.
absl::Status CodeClasses(const std::string& path, Schema& schema,
                         Purpose purpose, PlaceOfRow place, FileRows& rows) {
  const std::vector<std::string> zero_and_one = {"0", "1"};
  const Vector values = ValuesOf(rows.classes);
  const bool has_weights = rows.data.weights.size() > 0;
  const bool proportions = (values.array() >= 0 && values.array() <= 1).all();
  Matrix& target = rows.data.targets;
  if (proportions && has_weights && schema.positive.empty() &&
      !schema.many_classes &&
      (purpose == Purpose::kNewProblem || schema.classes == zero_and_one)) {
    schema.classes = zero_and_one;
    target = values(rows.classes.of_row()).transpose();
    return absl::OkStatus();
  }
  if (purpose == Purpose::kNewProblem) {
    Warn(rows.classes.Unify(
        values.hasNaN() ? Labels::Sameness::kText : Labels::Sameness::kValue,
        place));
    BEZMAP_RETURN_IF_ERROR(rows.classes.CheckLength(0, place));
    schema.classes = rows.classes.Sorted();
    if (schema.many_classes && schema.classes.size() < 2)
      return Invalid(path, ": the target has only one class");
    if (!schema.many_classes && schema.classes.size() != 2) {
      return Invalid(
          path, ": a binomial target has two classes, and this has ",
          schema.classes.size(), ": ", ListSome(schema.classes),
          proportions && schema.classes.size() > 2
              ? "; proportions need their numbers of trials, in "
                "--weight-column"
              : (schema.classes.size() > 2 ? "; use --family multinomial"
                                           : ""));
    }
    if (!schema.positive.empty()) {
      Labels given;
      given.Add(schema.positive);
      const absl::StatusOr<int> found = given.MatchTexts(schema.classes)[0];
      if (!found.ok())
        return Invalid("--positive ", Quote(schema.positive), " ",
                       found.status().message());
      std::swap(schema.classes[*found], schema.classes[1]);
    }
  }
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<int> classes,
                          MatchRows(rows.classes, schema.classes, purpose,
                                    /*averages=*/false, place, rows.faults));
  std::ranges::copy(classes, target.data());
  return absl::OkStatus();
}

// The label of an event, where it is plain which that is.
std::string FindEventLabel(const Labels& labels) {
  // R's survival package has the last pair.
  constexpr std::array<std::array<const char*, 2>, 6> kPairs = {
      {{"0", "1"},
       {"false", "true"},
       {"no", "yes"},
       {"censored", "event"},
       {"alive", "dead"},
       {"1", "2"}}};
  for (const auto& [censored, event] : kPairs) {
    if (std::ranges::all_of(labels.MatchTexts({censored, event}),
                            [](const auto& match) { return match.ok(); }))
      return event;
  }
  return "";
}

// Adds the events and the strata to the times.
absl::Status CodeSurvival(Schema& schema, Purpose purpose, PlaceOfRow place,
                          FileRows& rows) {
  if (schema.positive.empty()) schema.positive = FindEventLabel(rows.classes);
  if (schema.positive.empty())
    return Invalid("the column '", schema.event_column, "' holds ",
                   ListSome(rows.classes.Sorted()),
                   "; say with --positive which is the event");
  const std::string notice = rows.strata.Unify(Labels::Sameness::kValue, place);
  if (purpose == Purpose::kNewProblem) Warn(notice);
  BEZMAP_RETURN_IF_ERROR(rows.strata.CheckDistinct(place));
  const std::vector<absl::StatusOr<int>> matches =
      rows.classes.MatchTexts({schema.positive});
  Matrix& targets = rows.data.targets;
  targets.conservativeResize(3, Eigen::NoChange);
  for (Index i = 0; i < targets.cols(); ++i) {
    targets(1, i) = matches[rows.classes.of_row()[i]].ok() ? 1 : 0;
    targets(2, i) = rows.strata.of_row().empty() ? 0 : rows.strata.of_row()[i];
  }
  return absl::OkStatus();
}

// Rows that were meant to be held out together must not end in two folds.
absl::Status CheckUnits(const Schema& schema, const ColumnChoices& choices,
                        const Labels& units, PlaceOfRow place) {
  const std::vector<std::string>& texts = units.texts();
  const auto mark = std::ranges::find(texts, "-1");
  if (!schema.fold_column.empty() && mark != texts.end()) {
    return Invalid(
        units.Describe(static_cast<int>(mark - texts.begin()), place),
        " is scikit-learn's mark for a row that is never held out, but every "
        "row needs a fold; number the folds from 0 or 1, or use --holdout");
  }
  const absl::Status distinct = units.CheckDistinct(place);
  if (distinct.ok() || !schema.time_column.empty() ||
      NameIndex(choices.categorical).Find(units.column()))
    return absl::OkStatus();
  return Invalid(distinct.message(),
                 "; spell them alike, or name the column in --categorical too");
}

absl::StatusOr<FileRows> CodeRoles(const std::string& path, FileRows rows,
                                   Schema& schema, Purpose purpose,
                                   const ColumnChoices& choices) {
  const auto place = [&](Index row) { return rows.PlaceOf(row); };
  if (schema.has_classes && purpose != Purpose::kPrediction)
    BEZMAP_RETURN_IF_ERROR(CodeClasses(path, schema, purpose, place, rows));
  if (!schema.event_column.empty() && purpose != Purpose::kPrediction)
    BEZMAP_RETURN_IF_ERROR(CodeSurvival(schema, purpose, place, rows));
  const std::string notice = rows.units.Unify(Labels::Sameness::kValue, place);
  if (purpose == Purpose::kNewProblem) {
    Warn(notice);
    BEZMAP_RETURN_IF_ERROR(CheckUnits(schema, choices, rows.units, place));
  }
  return rows;
}

}  // namespace

absl::StatusOr<FileRows> ReadDataFile(const std::string& path,
                                      std::string content, Schema& schema,
                                      Purpose purpose,
                                      const ColumnChoices& choices) {
  BEZMAP_ASSIGN_OR_RETURN(FileRows rows, ReadRows(path, std::move(content),
                                                  schema, purpose, choices));
  rows.place = path + ", line ";
  return CodeRoles(path, std::move(rows), schema, purpose, choices);
}

absl::Status ReadInBlocks(const std::string& path, Schema schema,
                          Purpose purpose, const ColumnChoices& choices,
                          absl::FunctionRef<absl::Status(FileRows)> visit) {
  BEZMAP_ASSIGN_OR_RETURN(File file, OpenFile(path));
  LineReader reader(path, std::move(file));
  const bool at_once =
      purpose == Purpose::kScoring && !schema.event_column.empty();
  BEZMAP_ASSIGN_OR_RETURN(
      std::string text, reader.Next(at_once ? std::string::npos : kBlockBytes));
  const char line_end = LineEndOf(text);
  int64_t lines = 0;
  std::optional<Table> table;
  if (!IsSvmlight(text)) {
    BEZMAP_ASSIGN_OR_RETURN(table, ParseTable(path, text, schema, purpose));
  }
  if (table) {
    lines = table->header().lines;
    text.erase(0, table->header().body_offset);
  }
  DecimalMarks marks;
  bool any_rows = false;
  // Whether the block is done with, or must wait for the lines after it.
  const auto read = [&](const std::string& block) -> absl::StatusOr<bool> {
    const bool has_rows =
        table ? HasRecords(block, table->separator()) : HasSvmlightRows(block);
    // A file without any rows is read, to be refused.
    if (!has_rows && (any_rows || !reader.ended())) return true;
    any_rows = true;
    if (table) table->SetBody(block, lines, marks);
    absl::StatusOr<FileRows> rows =
        table ? ReadTableData(*table, schema, purpose, choices)
              : ReadSvmlightRows(path, block, lines, schema, purpose, choices);
    if (marks.undecided() && !reader.ended()) return false;
    BEZMAP_RETURN_IF_ERROR(rows.status());
    rows->place = path + ", line ";
    BEZMAP_ASSIGN_OR_RETURN(
        FileRows coded,
        CodeRoles(path, *std::move(rows), schema, purpose, choices));
    BEZMAP_RETURN_IF_ERROR(visit(std::move(coded)));
    return true;
  };
  while (!reader.ended()) {
    const std::string block = text.substr(
        0, table ? EndOfRecords(text, table->separator()) : text.size());
    BEZMAP_ASSIGN_OR_RETURN(const bool done, read(block));
    if (done) {
      lines += std::ranges::count(block, line_end);
      text.erase(0, block.size());
    }
    // Doubling what has to wait keeps the work of reading it again linear.
    BEZMAP_ASSIGN_OR_RETURN(const std::string more,
                            reader.Next(std::max(kBlockBytes, text.size())));
    text += more;
  }
  return read(text).status();
}

absl::StatusOr<FileRows> ReadFrame(const Frame& frame, SparseColumns sparse,
                                   Index rows, Schema& schema, Purpose purpose,
                                   const ColumnChoices& choices) {
  const bool is_sparse = sparse.count() > 0;
  if (is_sparse &&
      (!IsWellFormed(sparse, rows) || schema.impute || schema.drop_missing ||
       sparse.count() != std::ssize(schema.inputs) ||
       std::ranges::any_of(schema.inputs, [](const Input& input) {
         return !input.levels.empty();
       })))
    return Invalid(
        "a sparse matrix needs a column for each of ", schema.inputs.size(),
        " numeric features, with rows in order and no missing values");
  std::vector<Input> inputs =
      is_sparse ? std::exchange(schema.inputs, {}) : std::vector<Input>();
  FileRows read{.data = {.targets = Matrix::Zero(1, rows)}};
  if (!is_sparse || purpose != Purpose::kPrediction ||
      !schema.offset_column.empty()) {
    BEZMAP_ASSIGN_OR_RETURN(read,
                            ReadTableData(frame, schema, purpose, choices));
  }
  if (is_sparse) {
    if (read.data.rows() != rows)
      return Invalid("the matrix has ", rows, " rows, and the other columns ",
                     read.data.rows());
    schema.inputs = std::move(inputs);
    read.data.sparse = std::move(sparse);
  }
  read.place = "row ";
  return CodeRoles(frame.path(), std::move(read), schema, purpose, choices);
}

absl::Status CheckRows(const FileRows& rows, const Schema& schema,
                       const Family& family) {
  const Dataset& data = rows.data;
  for (Index row = 0; row < data.rows(); ++row) {
    if (const char* fault = family.FaultOfTarget(0, data.targets(0, row)))
      return Invalid(rows.PlaceOf(row), ", column '", schema.target,
                     "': it is ", data.targets(0, row), ", but ", fault);
    if (data.weights.size() > 0 && data.weights[row] < 0)
      return Invalid(rows.PlaceOf(row), ", column '", schema.weight_column,
                     "': the weight ", data.weights[row], " is negative");
  }
  return absl::OkStatus();
}

void SetFaultsAside(FileRows& rows) {
  Dataset& data = rows.data;
  if (rows.faults.empty()) return;
  if (data.weights.size() == 0) data.weights.setOnes(data.rows());
  for (const auto& [row, why] : rows.faults) {
    data.weights[row] = 0;
    if (data.dense.rows() > 0) data.dense.col(row).setZero();
    if (data.offsets.size() > 0) data.offsets[row] = 0;
    // Every family takes it.
    data.targets.col(row).setOnes();
  }
  for (size_t at = 0; at < data.sparse.rows.size(); ++at) {
    if (data.weights[data.sparse.rows[at]] == 0 &&
        rows.faults.contains(data.sparse.rows[at]))
      data.sparse.values[at] = 0;
  }
}

}  // namespace bezmap
