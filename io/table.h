#ifndef BEZMAP_IO_TABLE_H_
#define BEZMAP_IO_TABLE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"
#include "io/csv.h"
#include "io/header.h"
#include "proto/coding.h"

namespace bezmap {

// Some columns of a table.
struct Columns {
  Matrix numbers;  // A row for each column that was asked for.
  std::vector<Labels> labels;
  std::vector<int64_t> lines;  // Where each row is in the file.
  int64_t dropped = 0;
};

inline constexpr const char* kAdviceForText =
    "; mend it, or name the column in --categorical or --exclude";

// What to do about cells that cannot be read.
struct Faults {
  bool drop_missing = false;  // Leaves out rows with a missing value.
  // Messages about these columns name the flags of `tune` that would help.
  std::vector<int> features;
};

// A separated file of named columns, as people save it. Errors give the file,
// the line, the column and the text found. No row is dropped unasked unless it
// is blank, and no cell is ever made up.
class Table {
 public:
  // `expected` is the name of a column that it should have, or empty.
  static absl::StatusOr<Table> Open(const std::string& path,
                                    const std::string& expected = "");

  // The same, from the file's ReadText.
  static absl::StatusOr<Table> Parse(const std::string& path,
                                     std::string content,
                                     const std::string& expected);
  // For a table of numbers alone, where '#' starts a comment and `skip` lines
  // come before the rows.
  static absl::StatusOr<Table> OpenNumbers(const std::string& path,
                                           int skip = 0);

  const std::string& path() const { return path_; }
  const Header& header() const { return header_; }
  const NameIndex& names() const { return names_; }

  // NotFound lists the columns that there are.
  absl::StatusOr<int> Find(const std::string& name) const;

  // Every column but a first one with no name, which is a row index.
  absl::StatusOr<std::vector<int>> DataColumns() const;

  // For each column, whether its first cell that is not missing is no number.
  std::vector<bool> BeginsWithText() const;

  absl::StatusOr<Columns> Read(const std::vector<int>& numeric,
                               const std::vector<int>& labelled = {},
                               const Faults& faults = {}) const;

 private:
  Table(std::string path, CsvText text, Header header)
      : path_(std::move(path)),
        text_(std::move(text)),
        header_(std::move(header)),
        names_(header_.names) {}

  std::string path_;
  CsvText text_;
  Header header_;
  NameIndex names_;
};

}  // namespace bezmap

#endif  // BEZMAP_IO_TABLE_H_
