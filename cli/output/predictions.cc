#include "cli/output/predictions.h"

#include <iostream>

#include "absl/strings/str_join.h"
#include "io/csv.h"
#include "io/number.h"
#include "spdlog/fmt/fmt.h"

namespace bezmap {
namespace {

std::vector<std::string> CellsOf(std::vector<std::string> texts) {
  for (std::string& text : texts) text = CsvCell(text);
  return texts;
}

}  // namespace

void PrintPredictions(const Model& model, const FileRows& rows,
                      bool with_header) {
  std::string text;
  std::vector<std::vector<std::string>> kept;
  for (const Labels& column : rows.kept) {
    if (with_header) text += CsvCell(column.column()) + ',';
    kept.push_back(CellsOf(column.texts()));
  }
  const std::vector<std::string> names = CellsOf(model.ColumnNames());
  if (with_header) text += absl::StrJoin(names, ",") + '\n';
  const std::vector<std::string> classes = CellsOf(model.schema.classes);
  const Matrix values = model.Predict(rows.data);
  for (Index row = 0; row < values.cols(); ++row) {
    for (size_t c = 0; c < kept.size(); ++c)
      (text += kept[c][rows.kept[c].of_row()[row]]) += ',';
    if (rows.faults.contains(row)) {
      // Readers skip a blank line, which would shift the later rows.
      text += kept.size() + names.size() == 1 ? "\"\","
                                              : std::string(names.size(), ',');
    } else {
      Index likeliest = 0;
      values.col(row).maxCoeff(&likeliest);
      if (!classes.empty()) (text += classes[likeliest]) += ',';
      for (const double value : values.col(row)) {
        AppendNumber(value, text);
        text += ',';
      }
    }
    text.back() = '\n';
  }
  std::cout << text;
}

void PrintScores(const v1::ScoreResponse& scores) {
  const auto figure = [](bool defined, double value) {
    return defined ? fmt::format("{:.6g}", value) : "-";
  };
  std::cout << fmt::format("{:<12}{:>14}{:>14}\n",
                           fmt::format("{} rows", scores.rows()), "model",
                           "null");
  for (const v1::ScoreResponse::Measure& measure : scores.measures())
    std::cout << fmt::format(
        "{:<12}{:>14}{:>14}\n", measure.name(),
        figure(measure.has_value(), measure.value()),
        figure(measure.has_null_value(), measure.null_value()));
}

void PrintCoefficients(const Model& model, const Vector& scales) {
  const Schema& schema = model.schema;
  const Index count = model.intercepts.size();
  std::cout << "feature,coefficient,importance,column,level"
            << (count == 1 ? ""
                           : (schema.targets.empty() ? ",class" : ",target"))
            << '\n';
  for (Index k = 0; k < count; ++k) {
    const std::string end =
        count == 1 ? "\n"
                   : "," +
                         CsvCell((schema.targets.empty() ? schema.classes
                                                         : schema.targets)[k]) +
                         "\n";
    std::cout << "(intercept)," << FullPrecision(model.intercepts[k]) << ",,,"
              << end;
    for (Index j = 0; const Input& input : schema.inputs) {
      for (Index level = input.reference_levels();
           const std::string& name : input.FeatureNames()) {
        const double value = model.coefficients(k, j);
        std::cout << CsvCell(name) << ',' << FullPrecision(value) << ','
                  << FullPrecision(scales.size() > 0
                                       ? std::abs(value) * scales[j * count]
                                       : kUndefined)
                  << ',' << CsvCell(input.name) << ','
                  << (input.levels.empty() ? ""
                                           : CsvCell(input.levels[level++]))
                  << end;
        ++j;
      }
    }
  }
}

}  // namespace bezmap
