#include "io/indices.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/base/status.h"
#include "core/problem/spec.h"

namespace bezmap {
namespace {

// So few cost next to nothing, and keep each coefficient in its column's place.
constexpr int64_t kMaxEmptyColumns = 100;

bool IsInRange(IndexRange range, const std::string& name) {
  const std::optional<uint32_t> index = IndexNamed(name);
  return index && *index >= range.first && *index <= range.last;
}

}  // namespace

std::optional<uint32_t> IndexNamed(const std::string& name) {
  uint32_t index = 0;
  if (!absl::SimpleAtoi(name, &index) || std::to_string(index) != name)
    return std::nullopt;
  return index;
}

bool CountsFromOne(const Schema& schema) {
  if (schema.indices) return schema.indices->first == 1;
  return !schema.inputs.empty() && schema.inputs[0].name == "1";
}

bool IsInRange(const Schema& schema, const std::string& name) {
  return schema.indices && IsInRange(*schema.indices, name);
}

absl::Status ChooseIndices(IndexRange range, const std::vector<uint32_t>& used,
                           const std::vector<std::string>& excluded,
                           Schema& schema) {
  for (const std::string& name : excluded) {
    if (!IsInRange(range, name))
      return NotFound("there is no index '", name, "' to exclude");
  }
  const bool whole =
      range.size() <=
      std::min<int64_t>(std::ssize(used) + kMaxEmptyColumns, kMaxOutputs);
  const std::set<std::string> unwanted(excluded.begin(), excluded.end());
  schema.inputs.clear();
  for (const uint32_t index : whole ? ListIndices(range) : used) {
    std::string name = std::to_string(index);
    if (!unwanted.contains(name)) schema.inputs.push_back({std::move(name)});
  }
  if (std::ssize(schema.inputs) > kMaxOutputs) {
    return Invalid(schema.inputs.size(),
                   " indices are in use, and the limit is ", kMaxOutputs);
  }
  if (!whole) schema.indices = range;
  return absl::OkStatus();
}

void RestoreIndices(const std::vector<uint32_t>& wanted,
                    const std::vector<std::string>& excluded, Schema& schema,
                    SparseColumns& columns) {
  const std::set<std::string> unwanted(excluded.begin(), excluded.end());
  std::map<uint32_t, int> entries;
  for (const uint32_t index : wanted) {
    if (!unwanted.contains(std::to_string(index))) entries[index] = 0;
  }
  for (Index j = 0; j < columns.count(); ++j) {
    entries[IndexNamed(schema.inputs[j].name).value_or(0)] =
        columns.starts[j + 1] - columns.starts[j];
  }
  schema.inputs.clear();
  columns.starts = {0};
  for (const auto& [index, count] : entries) {
    schema.inputs.push_back({std::to_string(index)});
    columns.starts.push_back(columns.starts.back() + count);
  }
  // With nothing missing, the problem is that of a file without gaps.
  if (schema.indices &&
      std::ssize(entries) + std::ssize(unwanted) == schema.indices->size())
    schema.indices.reset();
}

std::vector<uint32_t> ListIndices(IndexRange range) {
  std::vector<uint32_t> indices(range.size());
  std::ranges::iota(indices, range.first);
  return indices;
}

}  // namespace bezmap
