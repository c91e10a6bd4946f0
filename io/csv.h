#ifndef BEZMAP_IO_CSV_H_
#define BEZMAP_IO_CSV_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bezmap {

// One row of a file that is not blank. Cells are trimmed and unquoted.
struct Record {
  int64_t line = 0;   // Where it ends, counted from 1.
  size_t offset = 0;  // Of the first byte after it.
  std::vector<std::string> cells;
  // Views of the cells in the text, with their quotes and spaces.
  std::vector<absl::string_view> written;
  bool is_multiline = false;
  // The line of a quote that is not closed where its cell ends, and so has
  // swallowed later lines; or 0.
  int64_t stray_quote = 0;

  // The number of cells up to the last that is not empty.
  size_t Width() const;
  bool IsQuoted(size_t column) const;
  // The cell with the spaces that it has around it.
  std::string Untrimmed(size_t column) const;
};

// Follows the line's number in a message.
inline constexpr const char* kStrayQuote =
    ": a cell begins with a quote but does not end with one; put the whole "
    "cell in quotes, and double those inside it";

// The text of a separated file.
struct CsvText {
  std::string content;
  char separator = ',';  // A space stands for any run of spaces.
};

// The text in a UTF-8 file's bytes, which may be gzipped, without a byte order
// mark. For some other formats, InvalidArgument names the way in.
absl::StatusOr<std::string> ToText(const std::string& path, std::string bytes);

// The same for a file, or for "-".
absl::StatusOr<std::string> ReadText(const std::string& path);

// The same for whole lines of a file that are unpacked already.
absl::StatusOr<std::string> CheckText(const std::string& path,
                                      std::string content,
                                      int64_t lines_before);

// A line feed, unless the text has none.
char LineEndOf(absl::string_view text);

// Tells the separator from the first rows: a tab, a semicolon, a comma, a bar
// or spaces.
CsvText Separate(std::string content);

// Empties the first `skip` lines and removes the comments that '#' starts, but
// leaves the line numbered `spared` alone.
std::string WithoutComments(absl::string_view content, int skip, int spared);

// Calls visit for each record until it returns false. Returns the number of
// lines that were passed.
int64_t ForEachRecord(absl::string_view text, char separator,
                      absl::FunctionRef<bool(const Record&)> visit);

// The first `most` records.
std::vector<Record> LeadingRecords(absl::string_view text, char separator,
                                   size_t most);

// How much of these whole lines is sure to be whole records, whatever follows.
size_t EndOfRecords(absl::string_view lines, char separator);

bool HasRecords(absl::string_view text, char separator);

// The Width that most of `records` have; the greater one in a tie.
size_t UsualWidth(std::span<const Record> records);

// `text` as one cell of a comma-separated file. Text that a spreadsheet could
// compute gets an apostrophe in front; a sign before a plain word needs none.
std::string CsvCell(absl::string_view text);

}  // namespace bezmap

#endif  // BEZMAP_IO_CSV_H_
