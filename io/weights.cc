#include "io/weights.h"

#include <optional>
#include <vector>

#include "core/base/status.h"
#include "io/table.h"

namespace bezmap {
namespace {

absl::StatusOr<Columns> ReadNamed(const Table& table,
                                  const std::vector<std::string>& names,
                                  const std::vector<std::string>& prefixes) {
  std::vector<int> columns;
  const std::string* missing = nullptr;
  for (const std::string& name : names) {
    std::optional<int> column;
    for (const std::string& prefix : prefixes) {
      if (!column && table.header().present)
        column = table.names().Find(prefix + name);
    }
    if (column) columns.push_back(*column);
    if (!column) missing = &name;
  }
  if (columns.empty()) {
    BEZMAP_ASSIGN_OR_RETURN(columns, table.DataColumns());
  } else if (missing != nullptr) {
    // Going by position now could pair a column with another's name.
    return table.Find(*missing).status();
  }
  if (columns.size() != names.size()) {
    return Invalid(table.path(), " has ", columns.size(), " columns but needs ",
                   names.size(), " (", ListSome(names), ")");
  }
  return table.Read(columns);
}

}  // namespace

absl::StatusOr<Matrix> ReadWeights(const Table& table, const Problem& problem) {
  BEZMAP_ASSIGN_OR_RETURN(
      const Columns columns,
      ReadNamed(table, problem.objective_names, {"w.", ""}));
  Matrix weights = columns.numbers.transpose();
  for (Index i = 0; i < weights.rows(); ++i) {
    BEZMAP_RETURN_IF_ERROR(At(CheckWeight(problem, weights.row(i)),
                              table.path(), ", line ", columns.lines[i]));
  }
  return weights;
}

absl::StatusOr<Matrix> ReadSolutions(const Table& table,
                                     const Problem& problem) {
  BEZMAP_ASSIGN_OR_RETURN(
      const Columns columns,
      ReadNamed(table, problem.output_names, {"value.", "coef.", ""}));
  return Matrix(columns.numbers.transpose());
}

}  // namespace bezmap
