#include "io/svmlight.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "io/csv.h"
#include "io/indices.h"
#include "io/names.h"
#include "io/number.h"

namespace bezmap {
namespace {

// How much of a file is looked at to tell its format.
constexpr int kLinesForFormat = 100;
constexpr size_t kBytesOfLineForFormat = 200;

constexpr const char* kListOfLabels =
    " is a list of labels, as in a multilabel file, but a row takes one";

using Words = std::vector<absl::string_view>;

Words WordsOf(absl::string_view line) {
  return absl::StrSplit(line.substr(0, line.find('#')),
                        absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
}

// "KEY:VALUE"; the key is empty if there is no colon.
std::pair<absl::string_view, absl::string_view> SplitEntry(
    absl::string_view word) {
  const size_t colon = word.find(':');
  if (colon == absl::string_view::npos) return {};
  return {word.substr(0, colon), word.substr(colon + 1)};
}

bool IsWholeNumber(absl::string_view text) {
  if (!absl::ConsumePrefix(&text, "-")) absl::ConsumePrefix(&text, "+");
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

absl::StatusOr<Number> ParseValue(absl::string_view text) {
  const std::optional<Number> number = ParseNumber(std::string(text));
  if (number && number->mark != Number::Mark::kEither) return *number;
  return Invalid(Quote(std::string(text)),
                 " is not a finite number with a decimal point");
}

struct Entry {
  uint32_t index;
  int row;
  double value;
};

class Reader {
 public:
  Reader(const Schema& schema, Purpose purpose)
      : labelled_(purpose != Purpose::kPrediction),
        has_classes_(schema.has_classes),
        wants_units_(!IsFresh(purpose) &&
                     !(schema.cv_group + schema.fold_column +
                       schema.time_column + schema.holdout_column)
                          .empty()) {}

  absl::Status ReadRow(const Words& words, int64_t line) {
    const bool has_label = !absl::StrContains(words[0], ':');
    double target = 0;
    if (labelled_ && !has_label) return Invalid("the row has no label");
    if (labelled_ && absl::StrContains(words[0], ',') && listed_labels_.ok()) {
      listed_labels_ = Invalid("line ", line, ": ",
                               Quote(std::string(words[0])), kListOfLabels);
    }
    if (labelled_ && has_classes_) {
      classes_.Add(std::string(words[0]));
    } else if (labelled_) {
      const absl::StatusOr<Number> number = ParseValue(words[0]);
      if (!number.ok()) {
        return absl::StrContains(words[0], ',')
                   ? Invalid(Quote(std::string(words[0])), kListOfLabels)
                   : At(number.status(), "the label");
      }
      target = number->value;
    }
    const auto first = std::ssize(entries_);
    absl::string_view unit;
    for (const absl::string_view word :
         std::span(words).subspan(has_label ? 1 : 0)) {
      const auto [key, text] = SplitEntry(word);
      if (absl::EqualsIgnoreCase(key, "qid")) {
        unit = text;
        continue;
      }
      uint32_t index = 0;
      if (!absl::SimpleAtoi(key, &index)) {
        return Invalid(Quote(std::string(word)), " is not INDEX:VALUE",
                       IsWholeNumber(key)
                           ? absl::StrCat(" with an index from 0 to ",
                                          std::numeric_limits<uint32_t>::max())
                           : "");
      }
      BEZMAP_ASSIGN_OR_RETURN(const Number number,
                              At(ParseValue(text), "index ", index));
      has_decimal_commas_ |= number.mark == Number::Mark::kComma;
      entries_.push_back(
          {index, static_cast<int>(lines_.size()), number.value});
    }
    const auto own = std::span(entries_).subspan(first);
    std::ranges::sort(own, {}, &Entry::index);
    if (const auto twice = std::ranges::adjacent_find(own, {}, &Entry::index);
        twice != own.end()) {
      return Invalid("index ", twice->index, " appears twice");
    }
    if (wants_units_ && unit.empty()) return Invalid("the row has no qid");
    if (wants_units_) units_.Add(std::string(unit));
    targets_.push_back(target);
    lines_.push_back(line);
    return absl::OkStatus();
  }

  absl::Status FindInputs(const std::vector<std::string>& excluded,
                          Schema& schema) const {
    if (!has_decimal_commas_) BEZMAP_RETURN_IF_ERROR(listed_labels_);
    if (entries_.empty()) return Invalid("there are no features");
    const auto [least, most] = std::ranges::minmax(entries_, {}, &Entry::index);
    std::unordered_set<uint32_t> seen;
    for (const Entry& entry : entries_) {
      if (entry.value != 0) seen.insert(entry.index);
    }
    std::vector<uint32_t> used(seen.begin(), seen.end());
    std::ranges::sort(used);
    return ChooseIndices({std::min(least.index, 1U), most.index}, used,
                         excluded, schema);
  }

  absl::StatusOr<FileRows> Finish(const Schema& schema) && {
    if (lines_.empty()) return Invalid("there are no rows of data");
    const std::vector<Input>& inputs = schema.inputs;
    std::unordered_map<uint32_t, uint32_t> feature_of(inputs.size());
    for (uint32_t j = 0; j < inputs.size(); ++j) {
      uint32_t index = 0;
      if (!absl::SimpleAtoi(inputs[j].name, &index)) {
        return Invalid("this is an svmlight file, so it has no column '",
                       inputs[j].name, "'");
      }
      feature_of[index] = j;
    }
    const bool refuses_zero =
        !labelled_ && CountsFromOne(schema) && !feature_of.contains(0);
    for (Entry& entry : entries_) {
      if (entry.index == 0 && refuses_zero) {
        return Invalid("line ", lines_[entry.row],
                       " has the index 0, but the training data counts from 1");
      }
      if (const auto found = feature_of.find(entry.index);
          found != feature_of.end()) {
        entry.index = found->second;
      } else {
        entry.value = 0;
      }
    }
    std::erase_if(entries_,
                  [](const Entry& entry) { return entry.value == 0; });
    std::ranges::stable_sort(entries_, {}, &Entry::index);
    FileRows rows{{.targets = Eigen::Map<const Matrix>(targets_.data(), 1,
                                                       std::ssize(targets_))},
                  std::move(classes_),
                  std::move(units_),
                  "",
                  std::move(lines_)};
    SparseColumns& sparse = rows.data.sparse;
    sparse.starts.assign(inputs.size() + 1, 0);
    for (const Entry& entry : entries_) {
      ++sparse.starts[entry.index + 1];
      sparse.rows.push_back(entry.row);
      sparse.values.push_back(entry.value);
    }
    std::partial_sum(sparse.starts.begin(), sparse.starts.end(),
                     sparse.starts.begin());
    return rows;
  }

 private:
  bool labelled_;
  bool has_classes_;
  bool wants_units_;
  std::vector<Entry> entries_;
  std::vector<double> targets_;
  std::vector<int64_t> lines_;
  Labels classes_{"label"};
  Labels units_{"qid"};
  // A label such as 1,2 is a number only if the values have decimal commas too.
  absl::Status listed_labels_;
  bool has_decimal_commas_ = false;
};

absl::Status CheckRoles(const Schema& schema) {
  for (const std::string& name : {schema.cv_group, schema.fold_column,
                                  schema.time_column, schema.holdout_column}) {
    if (!name.empty() && !absl::EqualsIgnoreCase(name, "qid")) {
      return NotFound("an svmlight file has no column '", name,
                      "', but may have qid");
    }
  }
  const std::string name = schema.weight_column + schema.offset_column;
  if (name.empty()) return absl::OkStatus();
  return NotFound("an svmlight file has no column for weights or offsets");
}

}  // namespace

bool IsSvmlight(absl::string_view content) {
  int balance = 0;
  for (int seen = 0; const absl::string_view line :
                     absl::StrSplit(content, LineEndOf(content))) {
    if (++seen > kLinesForFormat) break;
    const Words words = WordsOf(line.substr(0, kBytesOfLineForFormat));
    if (words.size() < 2) continue;
    const absl::string_view key = SplitEntry(words[1]).first;
    const bool fits =
        (IsWholeNumber(key) || absl::EqualsIgnoreCase(key, "qid")) &&
        words[0].find_first_of(";|\"") == absl::string_view::npos &&
        (words.size() == 2 || absl::StrContains(words[2], ':'));
    balance += fits ? 1 : -1;
  }
  return balance > 0;
}

bool HasSvmlightRows(absl::string_view content) {
  return std::ranges::any_of(
      Words(absl::StrSplit(content, LineEndOf(content))),
      [](absl::string_view line) { return !WordsOf(line).empty(); });
}

absl::StatusOr<FileRows> ReadSvmlight(absl::string_view content,
                                      int64_t lines_before, Schema& schema,
                                      Purpose purpose,
                                      const ColumnChoices& choices) {
  BEZMAP_RETURN_IF_ERROR(CheckRoles(schema));
  Reader reader(schema, purpose);
  for (int64_t number = lines_before;
       const absl::string_view line :
       absl::StrSplit(content, LineEndOf(content))) {
    ++number;
    const Words words = WordsOf(line);
    if (!words.empty())
      BEZMAP_RETURN_IF_ERROR(
          At(reader.ReadRow(words, number), "line ", number));
  }
  if (purpose == Purpose::kNewProblem)
    BEZMAP_RETURN_IF_ERROR(reader.FindInputs(choices.excluded, schema));
  return std::move(reader).Finish(schema);
}

}  // namespace bezmap
