#include "io/header.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "io/number.h"

namespace bezmap {
namespace {

constexpr size_t kLeadingRecords = 60;

size_t CountFilled(const Record& record) {
  return record.cells.size() - std::ranges::count(record.cells, "");
}

size_t CountNumbers(const Record& record) {
  return std::ranges::count_if(record.cells, [](const std::string& cell) {
    return ParseNumber(cell).has_value();
  });
}

// pandas numbers the columns of a frame that has no names.
bool CountsUp(const Record& record) {
  const size_t skip = record.cells[0].empty() ? 1 : 0;
  const size_t first = record.cells[skip] == "1" ? 1 : 0;
  for (size_t i = skip; i < record.Width(); ++i) {
    if (record.cells[i] != std::to_string(first + i - skip)) return false;
  }
  return record.Width() >= 3 + skip;
}

absl::StatusOr<Header> HeaderFrom(const Record& record, size_t width) {
  Header header{record.cells, true, record.offset, record.line};
  header.names.resize(
      std::max(record.Width(), std::min(width, record.cells.size())));
  std::set<std::string> seen;
  for (std::string& name : header.names) {
    // What pandas calls an index that it has saved and read back.
    if (name == "Unnamed: 0") name.clear();
    if (!name.empty() && !seen.insert(name).second) {
      return Invalid("line ", record.line, " names two columns '", name, "'");
    }
  }
  return header;
}

}  // namespace

absl::StatusOr<Header> FindHeader(const CsvText& text,
                                  const std::string& expected) {
  std::vector<Record> records =
      LeadingRecords(text.content, text.separator, kLeadingRecords);
  if (records.empty()) return Invalid("the file is empty");
  const size_t width =
      UsualWidth(std::span(records).subspan(records.size() / 2));
  const auto spans = [&](const Record& record) {
    return record.Width() >= width || 2 * CountFilled(record) > width;
  };
  for (Record& record : records) {
    // NumPy writes its header as a comment.
    std::string& first = record.cells[0];
    if (first == "#" && text.separator == ' ')
      record.cells.erase(record.cells.begin());
    if (record.cells.empty()) record.cells.emplace_back();
    record.cells[0] = std::string(absl::StripPrefix(record.cells[0], "# "));
  }
  const bool by_number = ParseNumber(expected).has_value();
  if (!expected.empty() && !by_number) {
    for (const Record& record : records) {
      if (spans(record) && NameIndex(record.cells).Find(expected)) {
        return HeaderFrom(record, width);
      }
    }
  }
  Header header;
  for (const Record& record : records) {
    const size_t numbers = CountNumbers(record);
    if (spans(record) && (numbers == 0 || (by_number && CountsUp(record)))) {
      return HeaderFrom(record, width);
    }
    if (spans(record) || numbers == CountFilled(record)) break;
    header.body_offset = record.offset;
    header.lines = record.line;
  }
  for (size_t i = 1; i <= width; ++i) header.names.push_back(std::to_string(i));
  return header;
}

}  // namespace bezmap
