#include "io/data_file.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/status.h"
#include "io/files.h"
#include "io/number.h"
#include "io/svmlight.h"
#include "io/table_data.h"

namespace bezmap {
namespace {

absl::StatusOr<FileRows> ReadRows(const std::string& path, Schema& schema,
                                  Purpose purpose,
                                  const ColumnChoices& choices) {
  BEZMAP_ASSIGN_OR_RETURN(std::string content, ReadText(path));
  if (IsSvmlight(content)) {
    if (!choices.categorical.empty())
      return Invalid("an svmlight file has no categorical columns");
    schema.target.clear();
    return At(ReadSvmlight(content, schema, purpose, choices.excluded), path);
  }
  ExpectedNames expected{schema.target};
  for (const Input& input : schema.inputs) {
    if (purpose == Purpose::kPrediction) expected.inputs.push_back(input.name);
  }
  BEZMAP_ASSIGN_OR_RETURN(const Table table,
                          Table::Parse(path, std::move(content), expected));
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
  const bool proportions = (values.array() >= 0 && values.array() <= 1).all();
  Matrix& target = rows.data.targets;
  if (proportions && !schema.weight_column.empty() &&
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
    if (schema.classes.size() != 2) {
      return Invalid(path, ": a binomial target has two classes, and this has ",
                     schema.classes.size(), ": ", ListSome(schema.classes),
                     proportions && schema.classes.size() > 2
                         ? "; proportions need their numbers of trials, in "
                           "--weight-column"
                         : "");
    }
  }
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<int> classes,
                          rows.classes.Match(schema.classes, place));
  std::ranges::copy(classes, target.data());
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
        "row needs a fold; number the folds from 0 or 1");
  }
  const absl::Status distinct = units.CheckDistinct(place);
  if (distinct.ok() ||
      NameIndex(choices.categorical).Find(schema.fold_column + schema.cv_group))
    return absl::OkStatus();
  return Invalid(distinct.message(),
                 "; spell them alike, or name the column in --categorical too");
}

}  // namespace

absl::StatusOr<FileRows> ReadDataFile(const std::string& path, Schema& schema,
                                      Purpose purpose,
                                      const ColumnChoices& choices) {
  BEZMAP_ASSIGN_OR_RETURN(FileRows rows,
                          ReadRows(path, schema, purpose, choices));
  const auto place = [&](Index row) {
    return absl::StrCat(path, ", line ", rows.lines[row]);
  };
  if (schema.has_classes && purpose != Purpose::kPrediction)
    BEZMAP_RETURN_IF_ERROR(CodeClasses(path, schema, purpose, place, rows));
  const std::string notice = rows.units.Unify(Labels::Sameness::kValue, place);
  if (purpose == Purpose::kNewProblem) {
    Warn(notice);
    BEZMAP_RETURN_IF_ERROR(CheckUnits(schema, choices, rows.units, place));
  }
  return rows;
}

}  // namespace bezmap
