#ifndef BEZMAP_IO_SOURCE_H_
#define BEZMAP_IO_SOURCE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"
#include "io/csv.h"
#include "io/header.h"
#include "io/labels.h"
#include "io/names.h"

namespace bezmap {

// Why some rows are of no use, with their places, by row.
using RowFaults = std::map<Index, std::string>;

// Some columns of a table.
struct Columns {
  Matrix numbers;  // A row for each column that was asked for.
  std::vector<Labels> labels;
  std::vector<int64_t> lines;  // Where each row is in its source.
  RowFaults faults;
};

inline constexpr const char* kAdviceForText =
    "; mend it, or name the column in --categorical or --exclude";

// What to do about missing values.
struct MissingPolicy {
  struct Column {
    // NA and the like are labels, and only an empty cell is missing.
    bool literal = false;
    // Messages name the flags of `tune` that would help.
    bool feature = false;
    // A missing number is NaN, and a missing text Input::kMissingLevel.
    bool imputed = false;
  };

  bool drop_rows = false;
  bool report_drops = false;
  // A bad cell is a fault of its row, and is read as if it were imputed.
  bool keep_faults = false;
  std::vector<Column> columns;  // Those past its end have the defaults.
  // This many of the last labelled columns are taken as they are.
  size_t verbatim = 0;

  Column Of(int column) const {
    return column < std::ssize(columns) ? columns[column] : Column();
  }
  bool IsMissingAt(const std::string& cell, int column) const;
  // Why a cell was refused, as the end of a sentence about it.
  std::string Explain(const std::string& cell, int column, bool labelled) const;
};

// Named columns of rows, from a file or from memory. Errors give the row, the
// column and the text found. No cell is ever made up.
class Source {
 public:
  virtual ~Source() = default;

  const std::string& path() const { return path_; }
  const Header& header() const { return header_; }
  const NameIndex& names() const { return names_; }

  // Names one of Columns::lines in a message.
  virtual std::string Place(int64_t line) const = 0;

  // NotFound lists the columns that there are.
  absl::StatusOr<int> Find(const std::string& name) const;

  // The columns with names. One without must be empty, or a row index in front.
  virtual absl::StatusOr<std::vector<int>> DataColumns() const = 0;

  // For each column, whether its first cell that is not missing is no number.
  virtual std::vector<bool> BeginsWithText() const = 0;

  // The first `most` rows of a file, which must not outlive it.
  virtual std::vector<Record> Head(size_t /*most*/) const { return {}; }

  absl::StatusOr<Columns> Read(const std::vector<int>& numeric,
                               const std::vector<int>& labelled = {},
                               const MissingPolicy& missing = {}) const;

 protected:
  struct Drops {
    int64_t count = 0;
    std::string first;
  };

  Source(std::string path, Header header)
      : path_(std::move(path)),
        header_(std::move(header)),
        names_(header_.names) {}

  virtual absl::StatusOr<Columns> ReadRows(const std::vector<int>& numeric,
                                           const std::vector<int>& labelled,
                                           const MissingPolicy& missing,
                                           Drops& drops) const = 0;

  std::string path_;
  Header header_;
  NameIndex names_;
};

// ", column 'name': 'cell'".
std::string DescribeCell(const std::string& name, const std::string& cell);

}  // namespace bezmap

#endif  // BEZMAP_IO_SOURCE_H_
