#include "client/penalty_options.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "core/data/features.h"
#include "core/problem/spec.h"
#include "io/groups.h"
#include "io/indices.h"
#include "io/number.h"
#include "proto/coding.h"
#include "proto/fields.h"
#include "proto/problem.h"

namespace bezmap {
namespace {

// The inputs' places among `count` values, if those are for all the numbered
// columns, the empty ones too. Otherwise nothing.
std::vector<Index> PlacesInRange(const Schema& schema, Index count) {
  if (!schema.indices || schema.indices->size() != count) return {};
  const uint32_t first = schema.indices->first;
  std::vector<Index> places;
  places.reserve(schema.inputs.size());
  for (const Input& input : schema.inputs)
    places.push_back(IndexNamed(input.name).value_or(first) - first);
  return places;
}

// Finds the features that a name stands for.
class FeatureIndex {
 public:
  FeatureIndex(const v1::BuiltinProblem& problem, const Schema& schema)
      : schema_(schema),
        count_(problem.features_size()),
        names_(ListOf(problem.features())) {
    for (Index j = 0; j < count_; ++j) runs_.push_back({j, 1});
    for (Index first = 0; const Input& input : schema.inputs) {
      const Range run{std::exchange(first, first + input.width()),
                      input.width()};
      widths_.push_back(run.size);
      if (input.levels.empty()) continue;
      names_.push_back(input.name);
      runs_.push_back(run);
    }
  }

  // A value for each feature, or none if none is given.
  absl::StatusOr<Vector> Parse(
      const FeatureValues& given, const char* heading, double unnamed,
      const std::vector<std::string>& zeros = {}) const {
    const std::string& text = given.text;
    if (text.empty() && given.named.empty() && given.each.size() == 0 &&
        zeros.empty())
      return Vector();
    const NameIndex index(names_);
    // An empty column that was left out has no coefficient to give a value to.
    const auto is_known = [&](const std::string& name) {
      return index.Find(name) || IsInRange(schema_, name);
    };
    const std::optional<Number> for_all = ParseNumber(text);
    std::vector<Assignment> assignments = given.named;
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
                              ReadAssignments(text, is_known, heading));
    }
    for (const std::string& name : zeros)
      assignments.push_back({"", name, "0"});

    Vector values =
        Vector::Constant(count_, for_all ? for_all->value : unnamed);
    if (given.each.size() > 0) {
      BEZMAP_ASSIGN_OR_RETURN(values, Spread(given.each, heading));
    }
    for (const auto& [line, name, cell] : assignments) {
      const std::string place = line.empty() ? "" : line + ": ";
      if (!is_known(name))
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
      if (const std::optional<int> found = index.Find(name))
        values.segment(runs_[*found].begin, runs_[*found].size)
            .setConstant(number->value);
    }
    return values;
  }

 private:
  absl::StatusOr<Vector> Spread(const Vector& each, const char* heading) const {
    if (each.size() == 1) return Vector::Constant(count_, each[0]);
    if (each.size() == count_) return each;
    if (const std::vector<Index> places = PlacesInRange(schema_, each.size());
        !places.empty())
      return Vector(each(places));
    if (each.size() != std::ssize(widths_))
      return Invalid("there are ", each.size(), " values of ", heading, " for ",
                     widths_.size(), " columns");
    Vector values(count_);
    for (Index c = 0, first = 0; c < each.size(); first += widths_[c++])
      values.segment(first, widths_[c]).setConstant(each[c]);
    return values;
  }

  const Schema& schema_;
  Index count_;
  std::vector<Index> widths_;  // Of each column.
  std::vector<std::string>
      names_;  // The features', and then the text columns'.
  std::vector<Range> runs_;
};

absl::StatusOr<Groups> FindGroups(const PenaltyOptions& options,
                                  const Schema& schema,
                                  const v1::BuiltinProblem& problem) {
  const std::vector<Input>& inputs = schema.inputs;
  const bool several_targets = !problem.recipe().targets().empty();
  // One group stands in for any number.
  BEZMAP_ASSIGN_OR_RETURN(
      const std::vector<PenaltyTerm> terms,
      ParsePenalty(options.penalty, options.per_group, 1, several_targets));
  if (std::ranges::none_of(terms, &PenaltyTerm::needs_groups)) {
    if (options.groups_path.empty() && options.groups.empty()) return Groups();
    return Invalid("the penalty ", options.penalty, " has no use for --groups");
  }
  if (!options.groups_path.empty() && options.groups.empty())
    return ReadGroups(options.groups_path, inputs);
  if (std::vector<Assignment> given = options.groups; !given.empty()) {
    if (const std::vector<Index> places =
            PlacesInRange(schema, std::ssize(given));
        given[0].feature.empty() && !places.empty()) {
      given.resize(places.size());
      std::ranges::transform(places, given.begin(), [&](Index place) {
        return options.groups[place];
      });
    }
    if (given[0].feature.empty() && given.size() != inputs.size())
      return Invalid("there are ", given.size(), " groups for ", inputs.size(),
                     " columns");
    for (size_t c = 0; c < given.size() && options.groups[0].feature.empty();
         ++c)
      given[c].feature = inputs[c].name;
    return AssignGroups(
        options.groups_path.empty() ? "--groups" : options.groups_path, given,
        inputs);
  }
  // Each feature is then a group, across the predictors.
  if (!options.per_group &&
      (several_targets ||
       problem.family() == v1::BuiltinProblem::FAMILY_MULTINOMIAL))
    return Groups();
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

absl::Status RestorePenalizedColumns(PenaltyOptions& options,
                                     const std::vector<std::string>& excluded,
                                     v1::BuiltinProblem& problem,
                                     Dataset& data) {
  BEZMAP_ASSIGN_OR_RETURN(Schema schema, SchemaOf(problem));
  if (!schema.indices) return absl::OkStatus();
  const IndexRange range = *schema.indices;
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<PenaltyTerm> terms,
                          ParsePenalty(options.penalty, options.per_group, 1,
                                       !schema.targets.empty()));
  const bool is_chain = std::ranges::any_of(terms, [](const PenaltyTerm& term) {
    return term.kind == PenaltyTerm::Kind::kFused ||
           term.kind == PenaltyTerm::Kind::kSmooth;
  });
  if (is_chain && range.size() > kMaxOutputs) {
    return Invalid("the penalty ", options.penalty,
                   " ties each column to the next, so the empty ones count "
                   "too: there are ",
                   range.size(), ", and the limit is ", kMaxOutputs,
                   "; renumber the columns in the order that is meant");
  }
  const auto is_column = [&](const std::string& name) {
    return IsInRange(schema, name);
  };
  if (!options.groups_path.empty()) {
    BEZMAP_ASSIGN_OR_RETURN(
        options.groups,
        ReadAssignments(options.groups_path, is_column, "group"));
  }
  std::vector<uint32_t> wanted;
  if (is_chain) wanted = ListIndices(range);
  for (const Assignment& assignment : options.groups) {
    if (is_column(assignment.feature))
      wanted.push_back(IndexNamed(assignment.feature).value_or(range.first));
  }
  if (wanted.empty()) return absl::OkStatus();
  RestoreIndices(wanted, excluded, schema, data.sparse);
  SetSchema(schema, problem);
  return absl::OkStatus();
}

absl::StatusOr<v1::Penalties> DescribePenalties(
    const PenaltyOptions& options, const v1::BuiltinProblem& problem) {
  BEZMAP_ASSIGN_OR_RETURN(const Schema schema, SchemaOf(problem));
  BEZMAP_ASSIGN_OR_RETURN(const Groups groups,
                          FindGroups(options, schema, problem));
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<PenaltyTerm> terms,
                          ParsePenalty(options.penalty, options.per_group,
                                       static_cast<int>(groups.names.size()),
                                       !schema.targets.empty()));
  v1::Penalties message;
  for (const PenaltyTerm& term : terms) *message.add_terms() = ToProto(term);
  Assign(groups.names, message.mutable_group_names());
  Assign(groups.of_feature, message.mutable_groups());

  const FeatureIndex features(problem, schema);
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
