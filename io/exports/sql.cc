#include <cmath>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "io/exports/exports.h"
#include "io/labels.h"
#include "io/number.h"

namespace bezmap {
namespace {

std::string Identifier(const std::string& name) {
  return absl::StrCat("\"", absl::StrReplaceAll(name, {{"\"", "\"\""}}), "\"");
}

std::string Text(const std::string& text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "''"}}), "'");
}

std::string Constant(double value) {
  return std::isnan(value) ? "NULL" : FullPrecision(value);
}

// Qualified, since SQLite takes an unknown name in quotes for a text.
std::string ColumnOf(const std::string& name) {
  return "t." + Identifier(name);
}

std::string AsText(const std::string& name) {
  return absl::StrCat("COALESCE(CAST(", ColumnOf(name), " AS TEXT), '')");
}

// SQLite would cast a mark for a missing value to zero.
std::string AsNumber(const std::string& name, double fill) {
  return absl::StrCat("CASE WHEN ", AsText(name), " IN (",
                      absl::StrJoin(kMissingMarks, ", ",
                                    [](std::string* out, const char* mark) {
                                      *out += Text(mark);
                                    }),
                      ") THEN ", Constant(fill), " ELSE CAST(", ColumnOf(name),
                      " AS DOUBLE PRECISION) END");
}

// In nested runs, since databases limit the depth of an expression.
std::string Sum(std::span<const std::string> terms) {
  constexpr size_t kRun = 100;
  if (terms.size() <= kRun) return absl::StrJoin(terms, "\n      + ");
  const size_t half = terms.size() / 2;
  return absl::StrCat("(", Sum(terms.first(half)), ")\n      + (",
                      Sum(terms.subspan(half)), ")");
}

// PostgreSQL fails where a double would overflow or underflow.
std::string Exp(const std::string& exponent) {
  return absl::StrCat("EXP(CASE WHEN ", exponent, " > 200 THEN 200 WHEN ",
                      exponent, " < -200 THEN -200 ELSE ", exponent, " END)");
}

std::string Predictor(const Model& model, Index k) {
  const Schema& schema = model.schema;
  std::vector<std::string> terms = {absl::StrCat(
      "CAST(", Constant(model.intercepts[k]), " AS DOUBLE PRECISION)")};
  if (!schema.offset_column.empty())
    terms.push_back(AsNumber(schema.offset_column, kUndefined));
  for (Index next = 0; const Input& input : schema.inputs) {
    const Index first = std::exchange(next, next + input.width());
    // Without imputation, even a column that adds nothing can leave a row
    // empty.
    if (schema.impute &&
        model.coefficients.row(k).segment(first, input.width()).isZero(0))
      continue;
    if (input.levels.empty()) {
      terms.push_back(
          absl::StrCat(Constant(model.coefficients(k, first)), " * ",
                       AsNumber(input.name, schema.impute ? schema.fills[first]
                                                          : kUndefined)));
      continue;
    }
    const Matrix effects = EffectsOfLevels(model, input, first);
    std::string& term = terms.emplace_back("CASE " + AsText(input.name));
    for (const auto& [text, level] : SpellingsOfLevels(model, input))
      absl::StrAppend(&term, " WHEN ", Text(text), " THEN ",
                      Constant(effects(level, k)));
    absl::StrAppend(&term, " ELSE ", Constant(effects(effects.rows() - 1, k)),
                    " END");
  }
  return Sum(terms);
}

// The likeliest class, and each one's probability, from their log odds.
std::vector<std::string> ClassColumns(const std::vector<std::string>& classes,
                                      const std::vector<std::string>& odds) {
  std::vector<std::string> columns = {"CASE"};
  for (size_t k = 0; k < classes.size(); ++k) {
    std::vector<std::string> wins;
    std::vector<std::string> terms = {"1"};
    for (size_t other = 0; other < classes.size(); ++other) {
      if (other == k) continue;
      wins.push_back(absl::StrCat(odds[k], " >= ", odds[other]));
      terms.push_back(Exp(absl::StrCat(odds[other], " - ", odds[k])));
    }
    absl::StrAppend(columns.data(), " WHEN ", absl::StrJoin(wins, " AND "),
                    " THEN ", Text(classes[k]));
    columns.push_back(absl::StrCat("1 / (", absl::StrJoin(terms, " + "), ")"));
  }
  columns[0] += " END";
  return columns;
}

}  // namespace

std::string ToSql(const Model& model, const std::string& table,
                  const std::vector<std::string>& kept) {
  std::vector<std::string> inner;
  std::vector<std::string> outer;
  for (const std::string& name : kept) {
    outer.push_back(absl::StrCat("k", inner.size(), " AS ", Identifier(name)));
    inner.push_back(absl::StrCat(ColumnOf(name), " AS k", inner.size()));
  }
  std::vector<std::string> columns;
  for (Index k = 0; k < model.coefficients.rows(); ++k) {
    columns.push_back(absl::StrCat("e", k));
    inner.push_back(absl::StrCat(Predictor(model, k), " AS ", columns.back()));
  }
  const Family::Link link = model.family->traits().link;
  if (link == Family::Link::kLog) columns[0] = Exp(columns[0]);
  if (link == Family::Link::kLogit) columns.insert(columns.begin(), "0");
  if (!model.schema.classes.empty())
    columns = ClassColumns(model.schema.classes, columns);
  for (size_t c = 0; const std::string& name : model.ColumnNames())
    outer.push_back(absl::StrCat(columns[c++], " AS ", Identifier(name)));
  return absl::StrCat("SELECT\n  ", absl::StrJoin(outer, ",\n  "),
                      "\nFROM (\n  SELECT\n    ",
                      absl::StrJoin(inner, ",\n    "), "\n  FROM ",
                      Identifier(table), " AS t\n) AS scored\n");
}

}  // namespace bezmap
