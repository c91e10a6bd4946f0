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
#include "io/labels.h"
#include "io/names.h"

namespace bezmap {

// Some columns of a table.
struct Columns {
  Matrix numbers;  // A row for each column that was asked for.
  std::vector<Labels> labels;
  std::vector<int64_t> lines;  // Where each row is in the file.
};

inline constexpr const char* kAdviceForText =
    "; mend it, or name the column in --categorical or --exclude";

// What to do about missing values.
struct MissingPolicy {
  bool drop_rows = false;
  bool report_drops = false;
  // In these columns, NA and the like are labels, and only an empty cell is
  // missing.
  std::vector<int> literal;
  // Messages about these columns name the flags of `tune` that would help.
  std::vector<int> features;
};

// A separated file of named columns, as people save it. Errors give the file,
// the line, the column and the text found. No row is dropped unasked unless it
// is blank, and no cell is ever made up.
class Table {
 public:
  static absl::StatusOr<Table> Open(const std::string& path);

  // The same, from the file's ReadText.
  static absl::StatusOr<Table> Parse(const std::string& path,
                                     std::string content,
                                     const ExpectedNames& expected);
  // For a table of numbers alone, where '#' starts a comment and `skip` lines
  // come before the rows.
  static absl::StatusOr<Table> OpenNumbers(const std::string& path,
                                           int skip = 0);

  const std::string& path() const { return path_; }
  const Header& header() const { return header_; }
  const NameIndex& names() const { return names_; }

  // NotFound lists the columns that there are.
  absl::StatusOr<int> Find(const std::string& name) const;

  // The columns with names. One without must be empty, or a row index in front.
  absl::StatusOr<std::vector<int>> DataColumns() const;

  // For each column, whether its first cell that is not missing is no number.
  std::vector<bool> BeginsWithText() const;

  // The first `most` rows, which must not outlive the table.
  std::vector<Record> Head(size_t most) const {
    return LeadingRecords(body(), text_.separator, most);
  }

  absl::StatusOr<Columns> Read(const std::vector<int>& numeric,
                               const std::vector<int>& labelled = {},
                               const MissingPolicy& missing = {}) const;

 private:
  Table(std::string path, CsvText text, Header header)
      : path_(std::move(path)),
        text_(std::move(text)),
        header_(std::move(header)),
        names_(header_.names) {}

  absl::string_view body() const {
    return absl::string_view(text_.content).substr(header_.body_offset);
  }

  std::string path_;
  CsvText text_;
  Header header_;
  NameIndex names_;
};

}  // namespace bezmap

#endif  // BEZMAP_IO_TABLE_H_
