#include "io/table_data.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "io/files.h"
#include "io/indices.h"
#include "io/number.h"

namespace bezmap {
namespace {

// Past this many levels, a column needs this many rows for each to be taken for
// categories, and not for IDs.
constexpr size_t kFewLevels = 20;
// A program quotes a column in all rows or in none, so the first few tell.
constexpr size_t kRowsForQuotes = 50;
// The bytes of a sign and a currency symbol, which may come before the digits.
constexpr size_t kMaxQuantityPrefix = 4;
// Up to 32 MB, dense features cost little. Where they are much the quicker, as
// least squares is by tens of times from cross-products, they may take 400 MB.
constexpr Index kMaxDenseValues = 4'000'000;
constexpr Index kMaxPreferredDenseValues = 50'000'000;

// Where the columns that are not inputs are.
struct Roles {
  std::vector<int> targets;
  std::optional<int> event;
  std::optional<int> stratum;
  std::optional<int> unit;
  std::optional<int> weight;
  std::optional<int> offset;
  std::set<int> all;
};

absl::StatusOr<Roles> FindRoles(const Source& table, Schema& schema,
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
  BEZMAP_RETURN_IF_ERROR(find(schema.offset_column, roles.offset));
  if (purpose == Purpose::kPrediction) return roles;
  if (schema.target.empty() && schema.targets.empty()) {
    return Invalid("give the column to predict with --target; ", table.path(),
                   " has ", ListSome(table.header().names));
  }
  // A name may hold a comma itself.
  if (absl::StrContains(schema.target, ',') &&
      !table.names().Find(schema.target))
    schema.targets = absl::StrSplit(std::exchange(schema.target, ""), ',');
  if (!schema.targets.empty() &&
      (schema.has_classes || !schema.event_column.empty()))
    return Invalid("several targets need the gaussian family");
  for (std::string& name : schema.targets.empty() ? std::span(&schema.target, 1)
                                                  : std::span(schema.targets)) {
    std::optional<int> column;
    BEZMAP_RETURN_IF_ERROR(find(name, column));
    if (!column) return Invalid("the list of targets has an empty name");
    roles.targets.push_back(*column);
  }
  BEZMAP_RETURN_IF_ERROR(find(schema.event_column, roles.event));
  BEZMAP_RETURN_IF_ERROR(find(schema.strata_column, roles.stratum));
  if (purpose != Purpose::kScoring || table.names().Find(schema.weight_column))
    BEZMAP_RETURN_IF_ERROR(find(schema.weight_column, roles.weight));
  if (purpose == Purpose::kScoring) return roles;
  for (std::string* name : {&schema.fold_column, &schema.cv_group,
                            &schema.time_column, &schema.holdout_column})
    BEZMAP_RETURN_IF_ERROR(find(*name, roles.unit));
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
  return first <= kMaxQuantityPrefix &&
         std::none_of(text.data(), text.data() + first, absl::ascii_isalpha);
}

// Whether any label is a number, or most are quantities.
bool LooksNumeric(const std::vector<std::string>& texts) {
  const auto is_number = [](const std::string& text) {
    return ParseNumber(Normalize(text)).has_value();
  };
  return std::ranges::any_of(texts, is_number) ||
         2 * std::ranges::count_if(texts, LooksLikeAQuantity) >
             std::ssize(texts);
}

// Fails if the column may not be meant as categories.
absl::Status CheckIsText(const Source& table, const std::string& name,
                         const Labels& labels, PlaceOfRow place) {
  const std::vector<std::string>& texts = labels.texts();
  if (LooksNumeric(texts)) {
    return Invalid(labels.Describe(0, place), " ", ExplainNonNumber(texts[0]),
                   kAdviceForText);
  }
  if (const absl::Status alike = labels.CheckDistinct(place); !alike.ok())
    return Invalid(alike.message(), kAdviceForText);
  const size_t rows = labels.of_row().size();
  if (texts.size() > 2 &&
      texts.size() * (texts.size() > kFewLevels ? kFewLevels : 2) > rows) {
    return Invalid(
        table.path(), ": the column '", name, "' has ", texts.size(),
        " different values in ", rows,
        " rows, like an ID; name it in --exclude, --cv-group or --categorical");
  }
  return absl::OkStatus();
}

// For a target that begins with text, where the family needs numbers.
absl::Status RefuseTextTarget(const Source& table, int target) {
  absl::Status fault = table.Read({target}).status();
  absl::StatusOr<Columns> columns = table.Read({}, {target}, {true});
  if (!columns.ok() || LooksNumeric(columns->labels[0].texts())) return fault;
  Labels& labels = columns->labels[0];
  labels.Unify(Labels::Sameness::kText, [](Index /*row*/) { return ""; });
  if (labels.texts().size() == 2)
    return Invalid(fault.message(), "; for two classes, use --family binomial");
  return Invalid(fault.message(), "; for its ", labels.texts().size(),
                 " classes (", ListSome(labels.Sorted()),
                 "), use --family multinomial");
}

// An input, and where it is.
struct InputColumn {
  int column;
  bool is_text;
  bool is_guess = false;
  bool has_na_level = false;
};

// R quotes a factor and no column of numbers.
void WarnOfFactors(const Source& table,
                   const std::vector<InputColumn>& inputs) {
  const std::vector<Record> head = table.Head(kRowsForQuotes);
  const auto has_bare_number = [](const Record& row) {
    for (size_t c = 0; c < row.cells.size(); ++c) {
      if (!row.IsQuoted(c) && ParseNumber(row.cells[c]) &&
          !absl::StrContains(row.cells[c], ','))
        return true;
    }
    return false;
  };
  if (std::ranges::none_of(head, has_bare_number)) return;
  std::vector<std::string> names;
  for (const InputColumn& input : inputs) {
    const auto is_quoted_whole = [&](const Record& row) {
      int64_t whole = 0;
      return row.IsQuoted(input.column) &&
             absl::SimpleAtoi(row.cells[input.column], &whole);
    };
    if (!input.is_text && std::ranges::all_of(head, is_quoted_whole))
      names.push_back(table.header().names[input.column]);
  }
  if (names.empty()) return;
  Warn(
      absl::StrCat("whole numbers in quotes, as R writes a factor, are read as "
                   "numbers with one slope; for an effect of each level, name "
                   "these columns in --categorical: ",
                   ListSome(names)));
}

absl::StatusOr<std::set<int>> FindAll(const Source& table,
                                      const std::vector<std::string>& names) {
  std::set<int> columns;
  for (const std::string& name : names) {
    BEZMAP_ASSIGN_OR_RETURN(const int column, table.Find(name));
    columns.insert(column);
  }
  return columns;
}

absl::StatusOr<std::vector<InputColumn>> GuessInputs(
    const Source& table, const Roles& roles, const Schema& schema,
    const ColumnChoices& choices) {
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<int> columns, table.DataColumns());
  BEZMAP_ASSIGN_OR_RETURN(const std::set<int> excluded,
                          FindAll(table, choices.excluded));
  BEZMAP_ASSIGN_OR_RETURN(const std::set<int> categorical,
                          FindAll(table, choices.categorical));
  const std::vector<bool> begins_with_text = table.BeginsWithText();
  if (!schema.has_classes && begins_with_text[roles.targets[0]])
    return RefuseTextTarget(table, roles.targets[0]);
  std::vector<InputColumn> inputs;
  for (const int column : columns) {
    const std::string& name = table.header().names[column];
    if (roles.all.contains(column) || excluded.contains(column)) continue;
    if (name.size() > Input::kMaxNameBytes) {
      return Invalid(table.Place(table.header().lines), ", column ", column + 1,
                     ": the name ", Quote(name), " has ", name.size(),
                     " bytes, and the limit is ", Input::kMaxNameBytes);
    }
    if (categorical.contains(column)) {
      inputs.push_back(
          {column, true, false, !schema.drop_missing && !schema.impute});
    } else if (!choices.keep_ids && IsNamedAsId(name)) {
      Warn(absl::StrCat("the column '", name,
                        "' is left out as an ID; to use it, rename it or name "
                        "it in --categorical"));
    } else {
      inputs.push_back({column, begins_with_text[column], true});
    }
  }
  WarnOfFactors(table, inputs);
  return inputs;
}

absl::StatusOr<std::vector<InputColumn>> FindInputs(const Source& table,
                                                    const Schema& schema) {
  std::vector<InputColumn> inputs;
  for (const Input& input : schema.inputs) {
    BEZMAP_ASSIGN_OR_RETURN(const int column, table.Find(input.name));
    const bool has_na_level = std::ranges::any_of(
        input.levels,
        [](const std::string& level) { return IsMissing(Normalize(level)); });
    inputs.push_back({column, !input.levels.empty(), false, has_na_level});
  }
  return inputs;
}

// The levels of a new problem's text column.
absl::StatusOr<std::vector<std::string>> FindLevels(const Source& table,
                                                    const InputColumn& input,
                                                    Labels& labels,
                                                    PlaceOfRow place) {
  const std::string& name = table.header().names[input.column];
  Warn(labels.Unify(Labels::Sameness::kText, place));
  if (input.is_guess) {
    BEZMAP_RETURN_IF_ERROR(CheckIsText(table, name, labels, place));
  } else if (const absl::Status alike = labels.CheckDistinct(place);
             !alike.ok()) {
    Warn(absl::StrCat(alike.message(), ", but is a level of its own"));
  }
  for (int text = 0; text < std::ssize(labels.texts()); ++text) {
    if (!IsMissing(Normalize(labels.texts()[text]))) continue;
    Warn(labels.Describe(text, place) +
         " is read as a level; --drop-missing would leave such rows out");
  }
  BEZMAP_RETURN_IF_ERROR(labels.CheckLength(name.size() + 1, place));
  std::vector<std::string> levels = labels.Sorted();
  std::ranges::stable_partition(levels, [](const std::string& level) {
    return level != Input::kMissingLevel;
  });
  return levels;
}

// Whether three quarters of the features' cross-products are zero, as those
// among the levels of one column are.
bool HasSparseProducts(const std::vector<Input>& inputs) {
  Index zeros = 0;
  for (const Input& input : inputs)
    zeros += input.width() * (input.width() - 1);
  const Index features = CountFeatures(inputs);
  return 4 * zeros >= 3 * features * features;
}

// A loss of numbers prefers dense features only for their cross-products.
Index MostDenseValues(const Schema& schema, const ColumnChoices& choices) {
  const bool uses_products = !schema.has_classes && schema.event_column.empty();
  return choices.prefers_dense &&
                 !(uses_products && HasSparseProducts(schema.inputs))
             ? kMaxPreferredDenseValues
             : kMaxDenseValues;
}

absl::Status SetFeatures(InputValues values, Schema& schema, Purpose purpose,
                         const ColumnChoices& choices, Dataset& data) {
  const std::vector<Input>& inputs = schema.inputs;
  if (purpose == Purpose::kNewProblem) {
    if (schema.impute)
      schema.fills = MeansOfKnown(inputs, values, data.weights);
    schema.sparse_table =
        AreMostlyZero(inputs) &&
        CountFeatures(inputs) * data.rows() > MostDenseValues(schema, choices);
  }
  // The layout of training rows is part of their data version.
  if (IsFresh(purpose) ? AreMostlyZero(inputs) : schema.sparse_table) {
    BEZMAP_ASSIGN_OR_RETURN(data.sparse,
                            EncodeSparse(inputs, values, schema.fills));
  } else {
    BEZMAP_ASSIGN_OR_RETURN(
        data.dense, EncodeDense(inputs, std::move(values), schema.fills));
  }
  return absl::OkStatus();
}

// New rows' columns may be numbered from 0, as pandas does it, and the model's
// from 1: going by name would shift them all by one.
absl::Status CheckNumbering(const NameIndex& columns, const Schema& schema) {
  const std::string& target = schema.target;
  const bool numbered =
      CountsFromOne(schema) &&
      (target.empty() || (ParseNumber(target) && !columns.Find(target)));
  if (!numbered || !columns.Find("0")) return absl::OkStatus();
  return Invalid(
      "there is a column '0', but the model's columns are numbered "
      "from 1; renumber them, or leave that one out");
}

}  // namespace

absl::StatusOr<std::vector<int>> MatchRows(
    const Labels& labels, const std::vector<std::string>& levels,
    Purpose purpose, bool averages, PlaceOfRow place, RowFaults& faults) {
  if (!IsFresh(purpose)) return labels.Match(levels, place);
  const std::vector<absl::StatusOr<int>> matches = labels.MatchTexts(levels);
  std::vector<int> matched = labels.of_row();
  for (Index row = 0; int& entry : matched) {
    const absl::Status& status = matches[entry].status();
    if (!status.ok() && !(averages && absl::IsNotFound(status)))
      faults.emplace(row, absl::StrCat(place(row),
                                       DescribeCell(labels.column(),
                                                    labels.texts()[entry]),
                                       " ", status.message()));
    entry = matches[entry].value_or(-1);
    ++row;
  }
  return matched;
}

absl::StatusOr<FileRows> ReadTableData(const Source& table, Schema& schema,
                                       Purpose purpose,
                                       const ColumnChoices& choices) {
  const bool is_new = purpose == Purpose::kNewProblem;
  BEZMAP_ASSIGN_OR_RETURN(const Roles roles, FindRoles(table, schema, purpose));
  if (purpose == Purpose::kPrediction) {
    BEZMAP_RETURN_IF_ERROR(
        At(CheckNumbering(table.names(), schema), table.path()));
  }
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<InputColumn> inputs,
                          is_new ? GuessInputs(table, roles, schema, choices)
                                 : FindInputs(table, schema));
  std::vector<int> numeric;
  std::vector<int> labelled;
  MissingPolicy missing{.drop_rows = schema.drop_missing && !IsFresh(purpose),
                        .report_drops = is_new,
                        .keep_faults = IsFresh(purpose),
                        .verbatim = choices.kept.size()};
  missing.columns.resize(table.header().names.size());
  for (const InputColumn& input : inputs) {
    (input.is_text ? labelled : numeric).push_back(input.column);
    missing.columns[input.column] = {input.has_na_level, is_new, schema.impute};
  }
  const Index numeric_inputs = std::ssize(numeric);
  for (const int target : roles.targets)
    (schema.has_classes ? labelled : numeric).push_back(target);
  for (const std::optional<int>& column :
       {roles.event, roles.stratum, roles.unit}) {
    if (column) labelled.push_back(*column);
  }
  if (roles.weight) numeric.push_back(*roles.weight);
  if (roles.offset) numeric.push_back(*roles.offset);
  for (const std::string& name : choices.kept) {
    BEZMAP_ASSIGN_OR_RETURN(labelled.emplace_back(), table.Find(name));
  }
  BEZMAP_ASSIGN_OR_RETURN(Columns columns,
                          table.Read(numeric, labelled, missing));

  FileRows rows;
  Index row = columns.numbers.rows();
  if (roles.offset) rows.data.offsets = columns.numbers.row(--row);
  if (roles.weight) rows.data.weights = columns.numbers.row(--row);
  rows.data.targets.setZero(1, columns.numbers.cols());
  if (row > numeric_inputs)
    rows.data.targets =
        columns.numbers.middleRows(numeric_inputs, row - numeric_inputs);
  columns.numbers.conservativeResize(numeric_inputs, Eigen::NoChange);
  rows.faults = std::move(columns.faults);
  auto extra = columns.labels.rbegin() + std::ssize(choices.kept);
  std::move(extra.base(), columns.labels.end(), std::back_inserter(rows.kept));
  if (roles.unit) rows.units = std::move(*extra++);
  if (roles.stratum) rows.strata = std::move(*extra++);
  if (roles.event || (!roles.targets.empty() && schema.has_classes))
    rows.classes = std::move(*extra);
  rows.lines = std::move(columns.lines);

  const auto place = [&](Index i) { return table.Place(rows.lines[i]); };
  if (is_new) schema.inputs.assign(inputs.size(), {});
  std::vector<std::vector<int>> levels;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Input& input = schema.inputs[i];
    if (is_new) input.name = table.header().names[inputs[i].column];
    if (!inputs[i].is_text) continue;
    Labels& labels = columns.labels[levels.size()];
    if (is_new) {
      BEZMAP_ASSIGN_OR_RETURN(input.levels,
                              FindLevels(table, inputs[i], labels, place));
      // Of two levels, either is as good a reference: only a sign changes.
      input.all_levels = choices.no_reference ||
                         (choices.all_levels && input.levels.size() > 2);
    }
    BEZMAP_ASSIGN_OR_RETURN(levels.emplace_back(),
                            MatchRows(labels, input.levels, purpose,
                                      schema.impute, place, rows.faults));
  }
  BEZMAP_RETURN_IF_ERROR(
      SetFeatures({std::move(columns.numbers), std::move(levels)}, schema,
                  purpose, choices, rows.data));
  return rows;
}

}  // namespace bezmap
