#include "core/map/columns.h"

#include <algorithm>

namespace bezmap {
namespace {

// The one definition of the columns. Calls one(name, value) for a single column
// and many(prefix, names, values) for a run of them.
template <typename One, typename Many>
void VisitColumns(const ColumnLayout& layout, const Answer& answer, One one,
                  Many many) {
  const Problem& problem = layout.problem;
  const Channels& channels = layout.channels;
  many("w.", problem.objective_names, answer.weight);
  if (problem.has_loss()) {
    one("lambda", answer.lambda);
    one("alpha", answer.alpha);
  }
  if (channels.intercept && problem.predictors() == 1) {
    one("intercept",
        answer.intercepts.size() > 0 ? answer.intercepts[0] : kUndefined);
  } else if (channels.intercept) {
    many("intercept.", problem.predictor_names, answer.intercepts);
  }
  many(problem.has_loss() ? "coef." : "value.", problem.output_names,
       answer.solution);
  if (channels.objectives)
    many("objective.", problem.objective_names, answer.objectives);
  if (channels.validation) {
    one("cv_mean", answer.cv_mean);
    one("cv_se", answer.cv_se);
  }
  if (channels.freedom) one("aicc", answer.aicc);
  if (problem.has_loss()) one("nonzero", answer.nonzero);
  one("error", answer.error);
  one("exact", answer.exact ? 1 : 0);
  if (layout.has_far) one("far", answer.far ? 1 : 0);
}

}  // namespace

std::vector<std::string> ColumnLayout::Names() const {
  std::vector<std::string> all;
  VisitColumns(
      *this, {},
      [&](const char* name, double /*value*/) { all.emplace_back(name); },
      [&](const char* prefix, const auto& names, const Vector& /*values*/) {
        for (const std::string& name : names) all.push_back(prefix + name);
      });
  return all;
}

Index ColumnLayout::FirstOutput() const {
  Index column = 0;
  Index first = 0;
  VisitColumns(
      *this, {}, [&](const char* /*name*/, double /*value*/) { ++column; },
      [&](const char* /*prefix*/, const auto& names, const Vector& /*values*/) {
        if (&names == &problem.output_names) first = column;
        column += std::ssize(names);
      });
  return first;
}

void ColumnLayout::Write(const Answer& answer, double* row) const {
  VisitColumns(
      *this, answer,
      [&](const char* /*name*/, double value) { *row++ = value; },
      [&](const char* /*prefix*/, const auto& names, const Vector& values) {
        row = values.size() == 0
                  ? std::fill_n(row, names.size(), kUndefined)
                  : std::copy_n(values.data(), values.size(), row);
      });
}

ColumnLayout LayoutOf(const Map& map) {
  return {*map.problem, map.channels, map.coverage.sites.rows() > 0};
}

Index MaxColumns(const Problem& problem) {
  // The calls of one() in VisitColumns.
  constexpr Index kSingleColumns = 10;
  return problem.outputs() + problem.predictors() - 1 +
         2 * problem.objectives() + kSingleColumns;
}

}  // namespace bezmap
