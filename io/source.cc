#include "io/source.h"

#include "absl/strings/str_cat.h"
#include "core/base/status.h"
#include "io/files.h"
#include "io/number.h"

namespace bezmap {

bool MissingPolicy::IsMissingAt(const std::string& cell, int column) const {
  return IsMissing(cell) && (cell.empty() || !Of(column).literal);
}

std::string MissingPolicy::Explain(const std::string& cell, int column,
                                   bool labelled) const {
  const bool feature = Of(column).feature;
  if (!IsMissing(cell))
    return absl::StrCat(ExplainNonNumber(cell), feature ? kAdviceForText : "");
  if (keep_faults) return "is a missing value";
  if (!feature)
    return absl::StrCat("is a missing value; fill it in or remove the row",
                        report_drops ? ", or give --drop-missing" : "");
  return absl::StrCat(
      "is a missing value; ",
      !cell.empty() && labelled
          ? "to keep it as a level, name the column in --categorical; or "
          : "",
      "fill it in, name the column in --exclude, or give --impute or "
      "--drop-missing");
}

absl::StatusOr<int> Source::Find(const std::string& name) const {
  if (const std::optional<int> column = names_.Find(name)) return *column;
  const std::vector<std::string>& all = header_.names;
  if (!header_.present) {
    return NotFound(path_, " has no column '", name,
                    "': it has no header row, so its columns are named 1 to ",
                    all.size());
  }
  return NotFound(path_, " has no column '", name, "'; its columns are ",
                  ListSome(all));
}

absl::StatusOr<Columns> Source::Read(const std::vector<int>& numeric,
                                     const std::vector<int>& labelled,
                                     const MissingPolicy& missing) const {
  Drops drops;
  BEZMAP_ASSIGN_OR_RETURN(Columns columns,
                          ReadRows(numeric, labelled, missing, drops));
  if (columns.lines.empty())
    return Invalid(path_, " has no rows of data",
                   drops.count > 0 ? " without a missing value" : "");
  if (drops.count > 0 && missing.report_drops) {
    Warn(absl::StrCat(
        drops.count, " of ", drops.count + std::ssize(columns.lines),
        " rows have a missing value, and are left out; the first is ",
        drops.first));
  }
  return columns;
}

std::string DescribeCell(const std::string& name, const std::string& cell) {
  return absl::StrCat(", column '", name,
                      "': ", cell.empty() ? "an empty cell" : Quote(cell));
}

}  // namespace bezmap
