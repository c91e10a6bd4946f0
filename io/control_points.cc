#include "io/control_points.h"

#include <numeric>
#include <set>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "io/files.h"
#include "io/number.h"
#include "io/table.h"
#include "yaml-cpp/yaml.h"

namespace bezmap {
namespace {

using Entries = std::vector<std::pair<std::string, Vector>>;

std::string KeyOf(const std::vector<int>& index) {
  return "(" + absl::StrJoin(index, ", ") + ")";
}

// Reads "(2, 0, 1)", "[2, 0, 1]" or "2,0,1".
absl::StatusOr<std::vector<int>> ParseIndex(absl::string_view key) {
  std::vector<int> index;
  for (const absl::string_view part :
       absl::StrSplit(key, absl::ByAnyChar("()[],"), absl::SkipWhitespace())) {
    if (int& entry = index.emplace_back(); !absl::SimpleAtoi(part, &entry) ||
                                           entry < 0 ||
                                           entry > BernsteinBasis::kMaxDegree) {
      return Invalid("'", key, "' is not an index such as (2, 0, 1)");
    }
  }
  return index;
}

absl::StatusOr<int> Locate(absl::string_view key, const BernsteinBasis& basis) {
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<int> index, ParseIndex(key));
  if (std::ssize(index) != basis.vertices() ||
      std::reduce(index.begin(), index.end()) != basis.degree()) {
    return Invalid("the index ", KeyOf(index), " is not ", basis.vertices(),
                   " numbers that sum to the degree ", basis.degree());
  }
  return static_cast<int>(basis.PositionOf(index));
}

absl::StatusOr<Entries> ReadTabular(const std::string& path) {
  BEZMAP_ASSIGN_OR_RETURN(const Table table, Table::Open(path));
  std::vector<int> numeric(table.header().names.size() - 1);
  if (numeric.empty())
    return Invalid(path, " has one column; give an index and its values");
  std::ranges::iota(numeric, 1);
  BEZMAP_ASSIGN_OR_RETURN(const Columns columns, table.Read(numeric, {0}));
  Entries entries;
  for (Index row = 0; const int label : columns.labels[0].of_row()) {
    entries.emplace_back(columns.labels[0].texts()[label],
                         columns.numbers.col(row++));
  }
  return entries;
}

// JSON is a kind of YAML, so one parser reads both.
absl::StatusOr<Entries> ReadNested(const std::string& path) {
  BEZMAP_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  Entries entries;
  try {
    const YAML::Node root = YAML::Load(text);
    if (!root.IsMap())
      return Invalid(path, " does not map indices to lists of numbers");
    for (const auto& entry : root) {
      const std::string key =
          entry.first.IsSequence()
              ? absl::StrJoin(entry.first.as<std::vector<std::string>>(), ",")
              : entry.first.as<std::string>();
      const auto cells = entry.second.as<std::vector<std::string>>();
      Vector& values = entries.emplace_back(key, Vector(cells.size())).second;
      for (Index j = 0; j < values.size(); ++j) {
        const std::optional<Number> number = ParseNumber(cells[j]);
        if (!number || number->mark > Number::Mark::kPoint) {
          return Invalid(path, ", index ", key, ": '", cells[j],
                         "' is not a finite number");
        }
        values[j] = number->value;
      }
    }
  } catch (const YAML::Exception& error) {
    return Invalid(path, ", line ", error.mark.line + 1,
                   " does not map an index to a list of numbers: ", error.msg);
  }
  return entries;
}

absl::StatusOr<BezierSimplex> Assemble(const Entries& entries) {
  if (entries.empty() || entries[0].second.size() == 0)
    return Invalid("there are no control points");
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<int> first,
                          ParseIndex(entries[0].first));
  BEZMAP_ASSIGN_OR_RETURN(
      BernsteinBasis basis,
      BernsteinBasis::Create(static_cast<int>(first.size()),
                             std::reduce(first.begin(), first.end())));
  std::vector<const Vector*> found(basis.size());
  for (const auto& [key, values] : entries) {
    BEZMAP_ASSIGN_OR_RETURN(const int position, Locate(key, basis));
    if (std::exchange(found[position], &values) != nullptr) {
      return Invalid("the index ", key, " appears twice");
    }
    if (values.size() != entries[0].second.size()) {
      return Invalid("the index ", key, " has ", values.size(),
                     " values but the first has ", entries[0].second.size());
    }
  }
  if (const auto gap = std::ranges::find(found, nullptr); gap != found.end()) {
    return Invalid("the index ", KeyOf(basis.indices()[gap - found.begin()]),
                   " is missing");
  }
  Matrix points(basis.size(), found[0]->size());
  for (Index k = 0; k < basis.size(); ++k) points.row(k) = *found[k];
  return BezierSimplex{std::move(basis), std::move(points)};
}

// Python reads a number without a point as an integer or, in YAML, as text.
void AppendFloat(std::string* out, double value) {
  std::string text = FullPrecision(value);
  if (!text.contains('.'))
    text.insert(std::min(text.find('e'), text.size()), ".0");
  *out += text;
}

}  // namespace

bool IsControlPointFile(const std::string& path) {
  return std::set<std::string>{".csv", ".tsv", ".json", ".yml", ".yaml"}
      .contains(ExtensionOf(path));
}

absl::StatusOr<BezierSimplex> ReadControlPoints(const std::string& path) {
  BEZMAP_ASSIGN_OR_RETURN(
      const Entries entries,
      ExtensionOf(path).ends_with("sv") ? ReadTabular(path) : ReadNested(path));
  return At(Assemble(entries), path);
}

absl::Status WriteControlPoints(const std::string& path,
                                const BezierSimplex& simplex) {
  const std::string extension = ExtensionOf(path);
  std::string text;
  for (Index k = 0; k < simplex.basis.size(); ++k) {
    const std::string key = KeyOf(simplex.basis.indices()[k]);
    const auto values = [&](const char* separator) {
      const auto row = simplex.control_points.row(k);
      return absl::StrJoin(row.begin(), row.end(), separator, AppendFloat);
    };
    if (extension == ".csv") {
      absl::StrAppend(&text, "\"", key, "\",", values(","), "\n");
    } else if (extension == ".tsv") {
      absl::StrAppend(&text, key, "\t", values("\t"), "\n");
    } else if (extension == ".json") {
      absl::StrAppend(&text, k == 0 ? "{\"" : ", \"", key, "\": [",
                      values(", "), "]");
    } else {
      absl::StrAppend(&text, key, ":\n- ", values("\n- "), "\n");
    }
  }
  return WriteFile(path, extension == ".json" ? text + "}\n" : text);
}

absl::StatusOr<std::vector<int>> ParseIndexList(const std::string& text,
                                                const BernsteinBasis& basis) {
  std::vector<int> positions;
  for (const absl::string_view key :
       absl::StrSplit(text, absl::ByAnyChar("])"))) {
    if (key.find_first_not_of("[(, ") == absl::string_view::npos) continue;
    BEZMAP_ASSIGN_OR_RETURN(positions.emplace_back(), Locate(key, basis));
  }
  return positions;
}

}  // namespace bezmap
