#include "proto/coding.h"

#include <algorithm>
#include <span>
#include <utility>

#include "core/base/names.h"
#include "core/base/status.h"
#include "proto/fields.h"

namespace bezmap {
namespace {

constexpr Index kMaxEncodedValues = 1'000'000'000;

}  // namespace

Index Labels::FirstRowOf(int text) const {
  return std::ranges::find(of_row, text) - of_row.begin();
}

void SetInputs(const std::vector<Input>& inputs, v1::BuiltinProblem& problem) {
  for (const Input& input : inputs) {
    if (input.levels.empty()) {
      problem.add_features(input.name);
      continue;
    }
    v1::TextColumn& column = *problem.add_text_columns();
    column.set_name(input.name);
    column.set_first_feature(problem.features_size());
    Assign(input.levels, column.mutable_levels());
    for (const std::string& level :
         std::span(input.levels).subspan(input.skipped())) {
      problem.add_features(absl::StrCat(input.name, "=", level));
    }
  }
}

absl::StatusOr<std::vector<Input>> InputsOf(const v1::BuiltinProblem& problem) {
  std::vector<Input> inputs;
  auto text = problem.text_columns().begin();
  Index feature = 0;
  for (; feature < problem.features_size(); feature += inputs.back().width()) {
    if (text != problem.text_columns().end() &&
        text->first_feature() == feature && !text->levels().empty()) {
      inputs.push_back({text->name(), ListOf(text->levels())});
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

absl::StatusOr<std::vector<int>> MatchLevels(
    const std::string& column, const std::vector<std::string>& levels,
    const Labels& labels, PlaceOfRow place) {
  const NameIndex index(levels);
  std::vector<int> level_of_text;
  for (const std::string& text : labels.texts) {
    const std::optional<int> level = index.Find(text);
    if (!level) {
      return Invalid(
          place(labels.FirstRowOf(static_cast<int>(level_of_text.size()))),
          ", column '", column, "': '", text,
          "' was not in the training data, which has ", ListSome(levels));
    }
    level_of_text.push_back(*level);
  }
  std::vector<int> matched = labels.of_row;
  for (int& entry : matched) entry = level_of_text[entry];
  return matched;
}

absl::StatusOr<Matrix> EncodeInputs(const std::vector<Input>& inputs,
                                    Matrix numbers,
                                    const std::vector<Labels>& labels,
                                    PlaceOfRow place) {
  Index dummies = 0;
  for (const Input& input : inputs)
    dummies += input.levels.empty() ? 0 : input.width();
  if (dummies == 0) return numbers;
  if (dummies * numbers.cols() > kMaxEncodedValues) {
    return Invalid("the text columns have ", dummies, " levels, too many for ",
                   numbers.cols(), " rows; give the data as an svmlight file");
  }
  Matrix encoded = Matrix::Zero(numbers.rows() + dummies, numbers.cols());
  Index feature = 0;
  Index taken = 0;
  auto text = labels.begin();
  for (const Input& input : inputs) {
    const Index first = std::exchange(feature, feature + input.width());
    if (input.levels.empty()) {
      encoded.row(first) = numbers.row(taken++);
      continue;
    }
    BEZMAP_ASSIGN_OR_RETURN(
        const std::vector<int> levels,
        MatchLevels(input.name, input.levels, *text++, place));
    for (Index row = 0; row < encoded.cols(); ++row) {
      if (levels[row] >= input.skipped())
        encoded(first + levels[row] - input.skipped(), row) = 1;
    }
  }
  encoded.bottomRows(numbers.rows() - taken) =
      numbers.bottomRows(numbers.rows() - taken);
  return encoded;
}

}  // namespace bezmap
