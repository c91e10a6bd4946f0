#include "io/groups.h"

#include <algorithm>
#include <limits>

#include "core/base/status.h"
#include "io/csv.h"
#include "io/files.h"
#include "io/labels.h"
#include "io/number.h"

namespace bezmap {
namespace {

NameIndex IndexOf(const std::vector<Input>& inputs) {
  std::vector<std::string> names(inputs.size());
  std::ranges::transform(inputs, names.begin(), &Input::name);
  return NameIndex(names);
}

absl::StatusOr<std::vector<Assignment>> ListAssignments(
    const std::string& path, std::span<const Record> records,
    absl::FunctionRef<bool(const std::string&)> is_feature,
    const std::string& heading) {
  const auto place = [&](const Record& record) {
    return absl::StrCat(path, ", line ", record.line);
  };
  const auto count_features = [&](const Record& record) {
    return std::ranges::count_if(record.cells, is_feature);
  };
  for (const Record& record : records) {
    if (record.stray_quote > 0)
      return Invalid(path, ", line ", record.stray_quote, kStrayQuote);
  }
  // Titles, and a header such as "feature,group", name no feature.
  int named = -1;
  while (!records.empty() && count_features(records[0]) == 0) {
    // Unless it is a row whose feature is misspelt.
    if (const std::vector<std::string>& cells = records[0].cells;
        cells.size() > 1 && !cells[0].empty() && !ParseNumber(cells[0]) &&
        ParseNumber(cells[1])) {
      return Invalid(place(records[0]), ": '", cells[0],
                     "' is not a feature of the data");
    }
    named = NameIndex(records[0].cells).Find(heading).value_or(-1);
    records = records.subspan(1);
  }
  if (records.empty())
    return Invalid(path, " names none of the data's features");
  // A row index has a column of its own, in front.
  const Record& top = records[0];
  size_t first = 0;
  while (!is_feature(top.cells[first])) ++first;
  const auto cell = [](const Record& record, size_t i) {
    return i < record.cells.size() ? record.cells[i] : "";
  };
  std::vector<Assignment> assignments;
  if (records.size() == 2 && count_features(top) > 1 &&
      (top.Width() > first + 2 || !is_feature(cell(records[1], first)))) {
    for (size_t i = first; i < std::max(top.Width(), records[1].Width()); ++i) {
      assignments.push_back({place(top), cell(top, i), cell(records[1], i)});
    }
    return assignments;
  }
  const size_t value = named >= 0 ? named : first + 1;
  for (const Record& record : records) {
    if (named < 0 && record.Width() > first + 2) {
      return Invalid(place(record), ": it has ", record.Width(),
                     " cells; give rows of feature,", heading,
                     ", or one row of features over one row of values");
    }
    assignments.push_back(
        {place(record), cell(record, first), cell(record, value)});
  }
  return assignments;
}

}  // namespace

absl::StatusOr<std::vector<Assignment>> ReadAssignments(
    const std::string& path,
    absl::FunctionRef<bool(const std::string&)> is_feature,
    const std::string& heading) {
  BEZMAP_ASSIGN_OR_RETURN(std::string content, ReadText(path));
  const CsvText text = Separate(std::move(content));
  return ListAssignments(path,
                         LeadingRecords(text.content, text.separator,
                                        std::numeric_limits<size_t>::max()),
                         is_feature, heading);
}

absl::StatusOr<Groups> ReadGroups(const std::string& path,
                                  const std::vector<Input>& inputs) {
  const NameIndex index = IndexOf(inputs);
  const auto is_input = [&](const std::string& name) {
    return index.Find(name).has_value();
  };
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<Assignment> assignments,
                          ReadAssignments(path, is_input, "group"));
  return AssignGroups(path, assignments, inputs);
}

absl::StatusOr<Groups> AssignGroups(const std::string& source,
                                    const std::vector<Assignment>& assignments,
                                    const std::vector<Input>& inputs) {
  const NameIndex index = IndexOf(inputs);

  Labels labels("group");
  for (const Assignment& assignment : assignments) labels.Add(assignment.value);
  const auto place_of = [&](Index row) { return assignments[row].place; };
  Warn(labels.Unify(Labels::Sameness::kText, place_of));
  BEZMAP_RETURN_IF_ERROR(labels.CheckLength(0, place_of));
  if (const absl::Status alike = labels.CheckDistinct(place_of); !alike.ok())
    return Invalid(alike.message(), "; spell them alike, or clearly apart");

  Groups groups{labels.texts()};
  std::vector<int> of_input(inputs.size(), -1);
  for (auto group = labels.of_row().begin();
       const auto& [line, feature, label] : assignments) {
    const std::string place = absl::StrCat(line, ": '", feature, "'");
    const std::optional<int> column = index.Find(feature);
    if (!column) return Invalid(place, " is not a feature of the data");
    if (IsMissing(label)) return Invalid(place, " has no group");
    int& assigned = of_input[*column];
    if (assigned >= 0 && assigned != *group)
      return Invalid(place, " is in two groups, which may not overlap");
    assigned = *group++;
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (of_input[i] < 0) {
      if (inputs[i].levels.empty())
        return Invalid(source, " gives no group for the feature '",
                       inputs[i].name, "'");
      of_input[i] = static_cast<int>(groups.names.size());
      groups.names.push_back(inputs[i].name);
    }
    groups.of_feature.insert(groups.of_feature.end(), inputs[i].width(),
                             of_input[i]);
  }
  return groups;
}

}  // namespace bezmap
