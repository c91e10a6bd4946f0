#include "client/groups.h"

#include <algorithm>
#include <limits>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "client/csv.h"
#include "client/header.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

struct Membership {
  int64_t line;
  std::string feature;
  std::string group;
};

absl::StatusOr<std::vector<Membership>> ListMemberships(
    std::span<const Record> records, const NameIndex& features) {
  const auto count_features = [&](const Record& record) {
    return std::ranges::count_if(record.cells, [&](const std::string& cell) {
      return features.Find(cell).has_value();
    });
  };
  // Titles, and a header such as "feature,group", name no feature.
  int named = -1;
  while (!records.empty() && count_features(records[0]) == 0) {
    named = NameIndex(records[0].cells).Find("group").value_or(-1);
    records = records.subspan(1);
  }
  if (records.empty()) return Invalid("it names none of the data's features");
  // A row index has a column of its own, in front.
  const Record& top = records[0];
  size_t first = 0;
  while (!features.Find(top.cells[first])) ++first;
  const auto cell = [](const Record& record, size_t i) {
    return i < record.cells.size() ? record.cells[i] : "";
  };
  std::vector<Membership> memberships;
  if (records.size() == 2 && count_features(top) > 1 &&
      (top.Width() > first + 2 || !features.Find(cell(records[1], first)))) {
    for (size_t i = first; i < std::max(top.Width(), records[1].Width()); ++i) {
      memberships.push_back({top.line, cell(top, i), cell(records[1], i)});
    }
    return memberships;
  }
  const size_t group = named >= 0 ? named : first + 1;
  for (const Record& record : records) {
    if (named < 0 && record.Width() > first + 2) {
      return Invalid("line ", record.line, " has ", record.Width(),
                     " cells; give rows of feature,group, or one row of "
                     "features over one row of groups");
    }
    memberships.push_back(
        {record.line, cell(record, first), cell(record, group)});
  }
  return memberships;
}

}  // namespace

absl::StatusOr<Groups> ReadGroups(const std::string& path,
                                  const std::vector<std::string>& features) {
  BEZMAP_ASSIGN_OR_RETURN(std::string content, ReadText(path));
  const CsvText text = Separate(std::move(content));
  const NameIndex index(features);
  BEZMAP_ASSIGN_OR_RETURN(
      const std::vector<Membership> memberships,
      At(ListMemberships(LeadingRecords(text.content, text.separator,
                                        std::numeric_limits<size_t>::max()),
                         index),
         path));
  Groups groups{{}, std::vector<int>(features.size(), -1)};
  std::map<std::string, int> numbers;
  for (const auto& [line, feature, group] : memberships) {
    const std::string place =
        absl::StrCat(path, ", line ", line, ": '", feature, "'");
    const std::optional<int> column = index.Find(feature);
    if (!column) return Invalid(place, " is not a feature of the data");
    if (group.empty() || group == "NA") return Invalid(place, " has no group");
    const auto [entry, added] = numbers.try_emplace(
        absl::AsciiStrToLower(absl::StripSuffix(group, ".")),
        static_cast<int>(numbers.size()));
    if (added) groups.names.push_back(group);
    if (const std::string& known = groups.names[entry->second];
        known != group) {
      return Invalid(place, " is in the group '", group,
                     "', which may be meant as '", known,
                     "'; spell them alike, or clearly apart");
    }
    int& assigned = groups.of_feature[*column];
    if (assigned >= 0 && assigned != entry->second) {
      return Invalid(place, " is in two groups, which may not overlap");
    }
    assigned = entry->second;
  }
  const auto missing = std::ranges::find(groups.of_feature, -1);
  if (missing != groups.of_feature.end()) {
    return Invalid(path, " gives no group for the feature '",
                   features[missing - groups.of_feature.begin()], "'");
  }
  return groups;
}

}  // namespace bezmap
