#include "io/csv.h"

#include <csv.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "io/files.h"

namespace bezmap {
namespace {

constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct Collector {
  Record record;
  size_t filled = 0;
  bool ended = false;
  bool skip_empty = false;
};

void CollectCell(void* data, size_t size, void* context) {
  auto& collector = *static_cast<Collector*>(context);
  if (size == 0 && collector.skip_empty) return;
  std::vector<std::string>& cells = collector.record.cells;
  if (collector.filled == cells.size()) cells.emplace_back();
  const absl::string_view cell =
      absl::StripAsciiWhitespace({static_cast<const char*>(data), size});
  cells[collector.filled++].assign(cell.data(), cell.size());
}

void EndRecord(int /*terminator*/, void* context) {
  static_cast<Collector*>(context)->ended = true;
}

// A spreadsheet's errors, such as #N/A and #DIV/0!, are bad cells, not
// comments.
size_t FindComment(absl::string_view line) {
  const size_t mark = line.find('#');
  if (mark == absl::string_view::npos) return mark;
  absl::string_view word = line.substr(mark + 1);
  word = word.substr(0, word.find_first_of(",;|\t\r "));
  const bool error =
      word == "N/A" || absl::EndsWith(word, "!") || absl::EndsWith(word, "?");
  return error || std::ranges::count(line.substr(0, mark), '"') % 2 == 1
             ? absl::string_view::npos
             : mark;
}

// How many leading bytes are UTF-8 text.
size_t CountUtf8(std::string& text) {
  iconv_t converter = iconv_open("UTF-8", "UTF-8");
  // Most files are ASCII, which needs no look.
  char* next = std::to_address(std::ranges::find_if(
      text, [](char c) { return static_cast<signed char>(c) <= 0; }));
  size_t left = text.size() - (next - text.data());
  std::array<char, 65536> scratch{};
  for (bool full = true; full && left > 0;) {
    char* out = scratch.data();
    size_t room = scratch.size();
    full = iconv(converter, &next, &left, &out, &room) != 0 && errno == E2BIG;
  }
  iconv_close(converter);
  return std::min(text.size() - left, text.find('\0'));
}

}  // namespace

char LineEndOf(absl::string_view text) {
  return absl::StrContains(text, '\n') ? '\n' : '\r';
}

std::string Shorten(const std::string& cell) {
  size_t shown = std::min<size_t>(cell.size(), 60);
  while ((static_cast<unsigned char>(cell[shown]) & 0xC0U) == 0x80U) --shown;
  return cell.substr(0, shown);
}

size_t Record::Width() const {
  size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

int64_t ForEachRecord(absl::string_view text, char separator,
                      absl::FunctionRef<bool(const Record&)> visit) {
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, separator);
  // Under a wrong separator, a quote can make one cell of the whole file.
  csv_set_blk_size(&parser, size_t{1} << 16U);
  Collector collector{.skip_empty = separator == ' '};
  Record& record = collector.record;
  const char line_end = LineEndOf(text);
  // The parser is fed a line at a time, to know where each record is.
  for (bool wanted = true; wanted && record.offset < text.size();) {
    const size_t begin = record.offset;
    record.offset = std::min(text.find(line_end, begin), text.size() - 1) + 1;
    ++record.line;
    csv_parse(&parser, text.data() + begin, record.offset - begin, CollectCell,
              EndRecord, &collector);
    if (record.offset == text.size()) {
      csv_fini(&parser, CollectCell, EndRecord, &collector);
    }
    if (!std::exchange(collector.ended, false)) continue;
    record.cells.resize(std::exchange(collector.filled, 0));
    if (record.Width() > 0) wanted = visit(record);
  }
  csv_free(&parser);
  return record.line;
}

std::vector<Record> LeadingRecords(absl::string_view text, char separator,
                                   size_t most) {
  std::vector<Record> records;
  ForEachRecord(text, separator, [&](const Record& record) {
    records.push_back(record);
    return records.size() < most;
  });
  return records;
}

size_t UsualWidth(std::span<const Record> records) {
  std::map<size_t, int> counts;
  std::pair<int, size_t> best;
  for (const Record& record : records) {
    best = std::max(best, {++counts[record.Width()], record.Width()});
  }
  return best.second;
}

absl::StatusOr<std::string> ReadText(const std::string& path) {
  BEZMAP_ASSIGN_OR_RETURN(std::string content, ReadFile(path));
  if (const size_t good = CountUtf8(content); good < content.size()) {
    return Invalid(path, ", line ",
                   1 + std::count(content.data(), content.data() + good, '\n'),
                   ": this is not UTF-8 text; save the file as UTF-8 CSV");
  }
  if (absl::StartsWith(content, kByteOrderMark))
    content.erase(0, kByteOrderMark.size());
  return content;
}

std::string WithoutComments(absl::string_view content, int skip, int spared) {
  std::string kept;
  kept.reserve(content.size());
  for (int number = 1;
       absl::string_view line : absl::StrSplit(content, LineEndOf(content))) {
    if (number != spared)
      line = line.substr(0, number <= skip ? 0 : FindComment(line));
    absl::StrAppend(&kept, line, "\n");
    ++number;
  }
  return kept;
}

CsvText Separate(std::string content) {
  CsvText text{std::move(content)};
  // Commas come after the separators that go with decimal commas.
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    std::vector<Record> records = LeadingRecords(text.content, separator, 24);
    // Titles are at the top, so the later rows decide.
    if (UsualWidth(std::span(records).subspan(records.size() / 2)) > 1) {
      text.separator = separator;
      break;
    }
  }
  return text;
}

std::string CsvCell(absl::string_view text) {
  const bool formula =
      !text.empty() && absl::StrContains("=+-@\t\r", text.front());
  std::string cell = absl::StrCat(formula ? "'" : "", text);
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

}  // namespace bezmap
