#include "io/table_data.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "core/base/status.h"
#include "io/labels.h"
#include "io/number.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

// Past this many levels, a column needs this many rows for each to be taken for
// categories, and not for IDs.
constexpr size_t kFewLevels = 20;

// Where the columns that are not inputs are.
struct Roles {
  std::optional<int> target;
  std::optional<int> unit;
  std::optional<int> weight;
  std::optional<int> offset;
  std::set<int> all;
};

absl::StatusOr<Roles> FindRoles(const Table& table, v1::DataRecipe& recipe,
                                Purpose purpose) {
  Roles roles;
  const auto find = [&](std::string& name,
                        std::optional<int>& column) -> absl::Status {
    if (name.empty()) return absl::OkStatus();
    BEZMAP_ASSIGN_OR_RETURN(const int found, table.Find(name));
    name = table.header().names[found];
    column = found;
    if (roles.all.insert(found).second) return absl::OkStatus();
    return Invalid("the column '", name, "' cannot have two roles");
  };
  BEZMAP_RETURN_IF_ERROR(find(*recipe.mutable_offset_column(), roles.offset));
  if (purpose == Purpose::kPrediction) return roles;
  if (recipe.target().empty()) {
    return Invalid("give the column to predict with --target; ", table.path(),
                   " has ", ListSome(table.header().names));
  }
  BEZMAP_RETURN_IF_ERROR(find(*recipe.mutable_target(), roles.target));
  BEZMAP_RETURN_IF_ERROR(find(*recipe.mutable_fold_column(), roles.unit));
  BEZMAP_RETURN_IF_ERROR(find(*recipe.mutable_cv_group(), roles.unit));
  BEZMAP_RETURN_IF_ERROR(find(*recipe.mutable_weight_column(), roles.weight));
  return roles;
}

// "id", "patient_id", "Patient ID" or "patientId", but not "acid" or "LIPID".
bool IsNamedAsId(const std::string& name) {
  if (!absl::EndsWithIgnoreCase(name, "id")) return false;
  if (name.size() == 2) return true;
  const char before = name[name.size() - 3];
  return absl::StrContains("_-. ", before) ||
         (absl::ascii_islower(before) && name[name.size() - 2] == 'I');
}

// Such as "12%", "$5", "1 234,5" or "2026-01-02".
bool LooksLikeAQuantity(const std::string& text) {
  const size_t first = text.find_first_of("0123456789");
  return first <= 4 &&
         std::none_of(text.data(), text.data() + first, absl::ascii_isalpha);
}

// Fails if the column may not be meant as categories.
absl::Status CheckIsText(const Table& table, const std::string& name,
                         const Labels& labels,
                         const std::vector<int64_t>& lines) {
  const auto refuse = [&](int text, const auto&... cause) {
    return Invalid(table.path(), ", line ", lines[labels.FirstRowOf(text)],
                   ", column '", name, "': '", Shorten(labels.texts[text]),
                   "' ", cause..., kAdviceForText);
  };
  const std::vector<std::string>& texts = labels.texts;
  if (std::ranges::any_of(
          texts,
          [](const auto& text) { return ParseNumber(text).has_value(); }) ||
      2 * std::ranges::count_if(texts, LooksLikeAQuantity) >
          std::ssize(texts)) {
    return refuse(0, "is not a finite number");
  }
  std::map<std::string, int> seen;
  for (int text = 0; text < std::ssize(texts); ++text) {
    const auto [entry, added] = seen.emplace(SpellingKey(texts[text]), text);
    if (!added)
      return refuse(text, "may be meant as '", Shorten(texts[entry->second]),
                    "'");
  }
  if (texts.size() > 2 &&
      texts.size() * (texts.size() > kFewLevels ? kFewLevels : 2) >
          lines.size()) {
    return Invalid(
        table.path(), ": the column '", name, "' has ", texts.size(),
        " different values in ", lines.size(),
        " rows, like an ID; name it in --exclude, --cv-group or --categorical");
  }
  return absl::OkStatus();
}

// An input, and where it is.
struct Source {
  int column;
  bool is_text;
  bool is_guess = false;
};

absl::StatusOr<std::set<int>> FindAll(const Table& table,
                                      const std::vector<std::string>& names) {
  std::set<int> columns;
  for (const std::string& name : names) {
    BEZMAP_ASSIGN_OR_RETURN(const int column, table.Find(name));
    columns.insert(column);
  }
  return columns;
}

absl::StatusOr<std::vector<Source>> GuessSources(const Table& table,
                                                 const Roles& roles,
                                                 const ColumnChoices& choices) {
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<int> columns, table.DataColumns());
  BEZMAP_ASSIGN_OR_RETURN(const std::set<int> excluded,
                          FindAll(table, choices.excluded));
  BEZMAP_ASSIGN_OR_RETURN(const std::set<int> categorical,
                          FindAll(table, choices.categorical));
  const std::vector<bool> begins_with_text = table.BeginsWithText();
  std::vector<Source> sources;
  for (const int column : columns) {
    const std::string& name = table.header().names[column];
    if (roles.all.contains(column) || excluded.contains(column)) continue;
    if (categorical.contains(column)) {
      sources.push_back({column, true});
    } else if (IsNamedAsId(name)) {
      spdlog::warn(
          "the column '{}' is left out as an ID; to use it, rename it or name "
          "it in --categorical",
          absl::Utf8SafeCEscape(name));
    } else {
      sources.push_back({column, begins_with_text[column], true});
    }
  }
  return sources;
}

}  // namespace

absl::StatusOr<RawData> ReadTableData(const Table& table,
                                      v1::BuiltinProblem& problem,
                                      Purpose purpose,
                                      const ColumnChoices& choices) {
  BEZMAP_ASSIGN_OR_RETURN(const Roles roles,
                          FindRoles(table, *problem.mutable_recipe(), purpose));
  RawData raw;
  BEZMAP_ASSIGN_OR_RETURN(raw.inputs, InputsOf(problem));
  std::vector<Source> sources;
  if (purpose == Purpose::kNewProblem) {
    BEZMAP_ASSIGN_OR_RETURN(sources, GuessSources(table, roles, choices));
  }
  for (const Input& input : raw.inputs) {
    BEZMAP_ASSIGN_OR_RETURN(const int column, table.Find(input.name));
    sources.push_back({column, !input.levels.empty()});
  }

  const bool has_classes =
      problem.family() == v1::BuiltinProblem::FAMILY_BINOMIAL;
  if (roles.target && !has_classes && table.BeginsWithText()[*roles.target]) {
    const absl::Status fault = table.Read({*roles.target}).status();
    return Invalid(fault.message(), "; for two classes, use --family binomial");
  }
  std::vector<int> numeric;
  std::vector<int> labelled;
  for (const Source& source : sources)
    (source.is_text ? labelled : numeric).push_back(source.column);
  const Index numeric_inputs = std::ssize(numeric);
  if (roles.target) (has_classes ? labelled : numeric).push_back(*roles.target);
  if (roles.unit) labelled.push_back(*roles.unit);
  if (roles.weight) numeric.push_back(*roles.weight);
  if (roles.offset) numeric.push_back(*roles.offset);
  Faults faults{problem.recipe().drop_missing() &&
                purpose != Purpose::kPrediction};
  for (const Source& source : sources) {
    if (purpose == Purpose::kNewProblem)
      faults.features.push_back(source.column);
  }
  BEZMAP_ASSIGN_OR_RETURN(Columns columns,
                          table.Read(numeric, labelled, faults));
  if (columns.dropped > 0 && purpose == Purpose::kNewProblem) {
    spdlog::warn("{} of {} rows have a missing value, and are left out",
                 columns.dropped, columns.dropped + std::ssize(columns.lines));
  }

  Index row = columns.numbers.rows();
  if (roles.offset) raw.data.offsets = columns.numbers.row(--row);
  if (roles.weight) raw.data.weights = columns.numbers.row(--row);
  columns.numbers.conservativeResize(numeric_inputs + 1, Eigen::NoChange);
  if (row == numeric_inputs) columns.numbers.bottomRows(1).setZero();
  auto extra = columns.labels.rbegin();
  if (roles.unit) raw.units = std::move(*extra++);
  if (roles.target && has_classes) raw.classes = std::move(*extra);
  raw.lines = std::move(columns.lines);

  for (auto labels = columns.labels.begin(); const Source& source : sources) {
    if (purpose != Purpose::kNewProblem) break;
    Input& input =
        raw.inputs.emplace_back(Input{table.header().names[source.column]});
    if (!source.is_text) continue;
    if (source.is_guess)
      BEZMAP_RETURN_IF_ERROR(
          CheckIsText(table, input.name, *labels, raw.lines));
    input.levels = SortedLevels(*labels++);
  }
  BEZMAP_ASSIGN_OR_RETURN(
      raw.data.columns,
      EncodeInputs(raw.inputs, std::move(columns.numbers), columns.labels,
                   [&](Index i) {
                     return absl::StrCat(table.path(), ", line ", raw.lines[i]);
                   }));
  return raw;
}

}  // namespace bezmap
