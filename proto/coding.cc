#include "proto/coding.h"

#include "core/base/status.h"
#include "proto/fields.h"

namespace bezmap {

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

}  // namespace bezmap
