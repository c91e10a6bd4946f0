#include "client/penalty_options.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "core/data/features.h"
#include "io/groups.h"
#include "io/number.h"
#include "proto/coding.h"
#include "proto/fields.h"
#include "proto/problem.h"

namespace bezmap {
namespace {

// Finds the features that a name stands for.
class FeatureIndex {
 public:
  FeatureIndex(const v1::BuiltinProblem& problem,
               const std::vector<Input>& inputs)
      : count_(problem.features_size()), names_(ListOf(problem.features())) {
    for (Index j = 0; j < count_; ++j) runs_.push_back({j, 1});
    for (Index first = 0; const Input& input : inputs) {
      const Range run{std::exchange(first, first + input.width()),
                      input.width()};
      if (input.levels.empty()) continue;
      names_.push_back(input.name);
      runs_.push_back(run);
    }
  }

  // A value for each feature, or none if `text` is empty.
  absl::StatusOr<Vector> Parse(
      const std::string& text, const char* heading, double unnamed,
      const std::vector<std::string>& zeros = {}) const {
    if (text.empty() && zeros.empty()) return Vector();
    const NameIndex index(names_);
    const std::optional<Number> for_all = ParseNumber(text);
    std::vector<Assignment> assignments;
    if (absl::StrContains(text, '=')) {
      for (const absl::string_view part : absl::StrSplit(text, ',')) {
        const size_t sign = std::min(part.rfind('='), part.size());
        assignments.push_back(
            {"", std::string(part.substr(0, sign)),
             std::string(absl::StripAsciiWhitespace(
                 part.substr(std::min(sign + 1, part.size()))))});
      }
    } else if (!for_all && !text.empty()) {
      BEZMAP_ASSIGN_OR_RETURN(assignments,
                              ReadAssignments(text, index, heading));
    }
    for (const std::string& name : zeros)
      assignments.push_back({"", name, "0"});

    Vector values =
        Vector::Constant(count_, for_all ? for_all->value : unnamed);
    for (const auto& [line, name, cell] : assignments) {
      const std::string place = line.empty() ? "" : line + ": ";
      const std::optional<int> found = index.Find(name);
      if (!found)
        return Invalid(place, "'", name, "' is not a feature; they are ",
                       ListSome(names_));
      std::optional<Number> number = ParseNumber(cell);
      if (std::isinf(unnamed) &&
          absl::EqualsIgnoreCase(cell, unnamed < 0 ? "-inf" : "inf")) {
        number = {unnamed};
      }
      if (!number || number->mark == Number::Mark::kEither) {
        return Invalid(place, "'", name, "' is given '", cell,
                       "', which is not a plain number");
      }
      values.segment(runs_[*found].begin, runs_[*found].size)
          .setConstant(number->value);
    }
    return values;
  }

 private:
  Index count_;
  std::vector<std::string>
      names_;  // The features', and then the text columns'.
  std::vector<Range> runs_;
};

absl::StatusOr<Groups> FindGroups(const PenaltyOptions& options,
                                  const std::vector<Input>& inputs) {
  // One group stands in for any number.
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<PenaltyTerm> terms,
                          ParsePenalty(options.penalty, options.per_group, 1));
  if (std::ranges::none_of(terms, &PenaltyTerm::needs_groups)) {
    if (options.groups_path.empty()) return Groups();
    return Invalid("the penalty ", options.penalty, " has no use for --groups");
  }
  if (!options.groups_path.empty())
    return ReadGroups(options.groups_path, inputs);
  if (std::ranges::all_of(
          inputs, [](const Input& input) { return input.levels.empty(); })) {
    return Invalid("the penalty ", options.penalty,
                   " needs --groups, or text columns");
  }
  Groups groups;
  for (const Input& input : inputs) {
    groups.of_feature.insert(groups.of_feature.end(), input.width(),
                             static_cast<int>(groups.names.size()));
    groups.names.push_back(input.name);
  }
  return groups;
}

}  // namespace

absl::StatusOr<v1::Penalties> DescribePenalties(
    const PenaltyOptions& options, const v1::BuiltinProblem& problem) {
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<Input> inputs, InputsOf(problem));
  BEZMAP_ASSIGN_OR_RETURN(const Groups groups, FindGroups(options, inputs));
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<PenaltyTerm> terms,
                          ParsePenalty(options.penalty, options.per_group,
                                       static_cast<int>(groups.names.size())));
  v1::Penalties message;
  for (const PenaltyTerm& term : terms) *message.add_terms() = ToProto(term);
  Assign(groups.names, message.mutable_group_names());
  Assign(groups.of_feature, message.mutable_groups());

  const FeatureIndex features(problem, inputs);
  BEZMAP_ASSIGN_OR_RETURN(
      const Vector factors,
      features.Parse(options.factors, "factor", 1, options.unpenalized));
  BEZMAP_ASSIGN_OR_RETURN(
      const Vector lower,
      At(features.Parse(options.lower, "lower", -kInfinity), "--lower"));
  BEZMAP_ASSIGN_OR_RETURN(
      const Vector upper,
      At(features.Parse(options.upper, "upper", kInfinity), "--upper"));
  Assign(factors, message.mutable_factors());
  Assign(lower, message.mutable_lower());
  Assign(upper, message.mutable_upper());
  return message;
}

}  // namespace bezmap
