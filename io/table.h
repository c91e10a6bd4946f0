#ifndef BEZMAP_IO_TABLE_H_
#define BEZMAP_IO_TABLE_H_

#include <array>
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
#include "io/source.h"

namespace bezmap {

// The place of a file's first number with each Number::Mark, or nothing.
struct DecimalMarks {
  std::array<std::string, 4> first;

  // Whether only a later number can tell what the comma in 1,234 means.
  bool undecided() const;
  absl::Status Check() const;
};

// A separated file of named columns, as people save it. No row is dropped
// unasked unless it is blank.
class Table final : public Source {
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

  // For a file that is read in parts: takes these rows in place of its own.
  // Reading them adds to `marks`, which must outlive that.
  void SetBody(std::string rows, int64_t lines_before, DecimalMarks& marks);
  char separator() const { return text_.separator; }

  std::string Place(int64_t line) const override;
  absl::StatusOr<std::vector<int>> DataColumns() const override;
  std::vector<bool> BeginsWithText() const override;
  std::vector<Record> Head(size_t most) const override {
    return LeadingRecords(body(), text_.separator, most);
  }

 private:
  Table(std::string path, CsvText text, Header header)
      : Source(std::move(path), std::move(header)), text_(std::move(text)) {}

  absl::StatusOr<Columns> ReadRows(const std::vector<int>& numeric,
                                   const std::vector<int>& labelled,
                                   const MissingPolicy& missing,
                                   Drops& drops) const override;

  absl::string_view body() const {
    return absl::string_view(text_.content).substr(header_.body_offset);
  }

  CsvText text_;
  DecimalMarks* marks_ = nullptr;
};

}  // namespace bezmap

#endif  // BEZMAP_IO_TABLE_H_
