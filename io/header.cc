#include "io/header.h"

#include <algorithm>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "io/names.h"
#include "io/number.h"

namespace bezmap {
namespace {

// Titles and notes rarely fill half as many rows.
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

bool IsWord(const std::string& name) {
  return !name.empty() && !ParseNumber(name);
}

// Whether each row begins with a name of its own, as R's write.table saves
// them: in quotes, as a word, or as a count that rises.
bool BeginWithRowNames(std::span<const Record> rows) {
  std::set<std::string> seen;
  int64_t count = -1;
  for (const Record& row : rows) {
    const int64_t before = count;
    const bool rises = absl::SimpleAtoi(row.cells[0], &count) && count > before;
    if (!seen.insert(row.cells[0]).second ||
        !(rises || row.IsQuoted(0) || IsWord(row.cells[0])))
      return false;
  }
  return true;
}

// `records` are the header and the rows after it.
absl::StatusOr<Header> HeaderFrom(std::span<const Record> records,
                                  size_t width) {
  const Record& record = records[0];
  Header header{record.cells, true, CountsUp(record), record.offset,
                record.line};
  if (record.cells.size() + 1 == width && !record.cells[0].empty() &&
      BeginWithRowNames(records.subspan(1))) {
    header.names.insert(header.names.begin(), "");
  } else {
    header.names.resize(
        std::max(record.Width(), std::min(width, record.cells.size())));
  }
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
                                  const ExpectedNames& expected) {
  std::vector<Record> records =
      LeadingRecords(text.content, text.separator, kLeadingRecords);
  if (records.empty()) return Invalid("the file is empty");
  const size_t width =
      UsualWidth(std::span(records).subspan(records.size() / 2));
  const auto spans = [&](const Record& record) {
    return record.Width() >= width || 2 * CountFilled(record) > width;
  };
  for (Record& record : records) {
    if (record.stray_quote > 0)
      return Invalid("line ", record.stray_quote, kStrayQuote);
    // NumPy writes its header as a comment.
    std::string& first = record.cells[0];
    if (first == "#" && text.separator == ' ')
      record.cells.erase(record.cells.begin());
    if (record.cells.empty()) record.cells.emplace_back();
    record.cells[0] = std::string(absl::StripPrefix(record.cells[0], "# "));
  }
  const auto header_at = [&](const Record& record) {
    return HeaderFrom(std::span(records).subspan(&record - records.data()),
                      width);
  };
  const std::string& first =
      expected.inputs.empty() ? expected.target : expected.inputs[0];
  for (const Record& record : records) {
    if (IsWord(first) && spans(record) && NameIndex(record.cells).Find(first))
      return header_at(record);
  }
  // Inputs such as wavelengths are numbers, but were named by a header.
  const bool named =
      !expected.inputs.empty() &&
      (IsWord(expected.target) ||
       std::ranges::any_of(expected.inputs, [&](const std::string& name) {
         size_t position = 0;
         return !absl::SimpleAtoi(name, &position) || position == 0 ||
                position > width;
       }));
  const auto holds_inputs = [&](const Record& record) {
    const NameIndex cells(record.cells);
    return std::ranges::all_of(expected.inputs, [&](const std::string& name) {
      return cells.Find(name).has_value();
    });
  };
  Header header;
  for (const Record& record : records) {
    const size_t numbers = CountNumbers(record);
    if (spans(record) &&
        (numbers == 0 || (ParseNumber(first) && CountsUp(record)) ||
         (named && holds_inputs(record)))) {
      return header_at(record);
    }
    if (spans(record) || numbers == CountFilled(record)) break;
    header.body_offset = record.offset;
    header.lines = record.line;
  }
  for (size_t i = 1; i <= width; ++i) header.names.push_back(std::to_string(i));
  return header;
}

}  // namespace bezmap
