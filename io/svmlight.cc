#include "io/svmlight.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "core/problem/spec.h"
#include "io/csv.h"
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

absl::StatusOr<Number> ParseValue(absl::string_view text) {
  const std::optional<Number> number = ParseNumber(std::string(text));
  if (number && number->mark != Number::Mark::kEither) return *number;
  return Invalid(Quote(std::string(text)),
                 " is not a finite number with a decimal point");
}

struct Entry {
  int index;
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
      int index = 0;
      if (!absl::SimpleAtoi(key, &index) || index < 0) {
        return Invalid(Quote(std::string(word)), " is not INDEX:VALUE");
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

  absl::StatusOr<std::vector<Input>> FindInputs(
      const std::vector<std::string>& excluded) const {
    if (!has_decimal_commas_) BEZMAP_RETURN_IF_ERROR(listed_labels_);
    if (entries_.empty()) return Invalid("there are no features");
    const auto [least, most] = std::ranges::minmax(entries_, {}, &Entry::index);
    if (most.index > kMaxOutputs) {
      return Invalid("line ", lines_[most.row], " has the index ", most.index,
                     ", and the limit is ", kMaxOutputs);
    }
    std::vector<Input> inputs;
    for (int index = std::min(least.index, 1); index <= most.index; ++index) {
      inputs.push_back({std::to_string(index)});
    }
    for (const std::string& name : excluded) {
      if (std::erase_if(inputs, [&](const Input& input) {
            return input.name == name;
          }) == 0) {
        return NotFound("there is no index '", name, "' to exclude");
      }
    }
    return inputs;
  }

  absl::StatusOr<FileRows> Finish(const std::vector<Input>& inputs) && {
    if (lines_.empty()) return Invalid("there are no rows of data");
    std::vector<int> feature_of(kMaxOutputs + 1, -1);
    for (int j = 0; j < std::ssize(inputs); ++j) {
      uint32_t index = 0;
      if (!absl::SimpleAtoi(inputs[j].name, &index) ||
          index >= feature_of.size()) {
        return Invalid("this is an svmlight file, so it has no column '",
                       inputs[j].name, "'");
      }
      feature_of[index] = j;
    }
    for (Entry& entry : entries_) {
      if (entry.index == 0 && feature_of[0] < 0 && inputs[0].name == "1" &&
          !labelled_) {
        return Invalid("line ", lines_[entry.row],
                       " has the index 0, but the training data counts from 1");
      }
      entry.index =
          entry.index < std::ssize(feature_of) ? feature_of[entry.index] : -1;
    }
    std::erase_if(entries_, [](const Entry& entry) {
      return entry.index < 0 || entry.value == 0;
    });
    std::ranges::stable_sort(entries_, {}, &Entry::index);
    FileRows rows{{.targets = Eigen::Map<const Matrix>(targets_.data(), 1,
                                                       std::ssize(targets_))},
                  std::move(classes_),
                  std::move(units_),
                  "",
                  std::move(lines_)};
    SparseColumns& sparse = rows.data.sparse;
    sparse.starts.resize(inputs.size() + 1);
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
    int index = 0;
    const absl::string_view key = SplitEntry(words[1]).first;
    const bool fits =
        (absl::SimpleAtoi(key, &index) || absl::EqualsIgnoreCase(key, "qid")) &&
        words[0].find_first_of(";|\"") == absl::string_view::npos &&
        (words.size() == 2 || absl::StrContains(words[2], ':'));
    balance += fits ? 1 : -1;
  }
  return balance > 0;
}

absl::StatusOr<FileRows> ReadSvmlight(
    absl::string_view content, Schema& schema, Purpose purpose,
    const std::vector<std::string>& excluded) {
  BEZMAP_RETURN_IF_ERROR(CheckRoles(schema));
  Reader reader(schema, purpose);
  for (int64_t number = 0; const absl::string_view line :
                           absl::StrSplit(content, LineEndOf(content))) {
    ++number;
    const Words words = WordsOf(line);
    if (!words.empty())
      BEZMAP_RETURN_IF_ERROR(
          At(reader.ReadRow(words, number), "line ", number));
  }
  if (purpose == Purpose::kNewProblem) {
    BEZMAP_ASSIGN_OR_RETURN(schema.inputs, reader.FindInputs(excluded));
  }
  return std::move(reader).Finish(schema.inputs);
}

}  // namespace bezmap
