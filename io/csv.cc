#include "io/csv.h"

#include <csv.h>
#include <unistr.h>

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "io/files.h"
#include "io/number.h"

namespace bezmap {
namespace {

constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Enough rows that titles are in the minority of the later half.
constexpr size_t kRowsForSeparator = 24;
// Under a wrong separator, a quote can make one cell of the whole file, so the
// parser's buffer grows in long steps.
constexpr size_t kParserBlockBytes = 65536;

struct Collector {
  char separator;
  char line_end;
  Record record;
  size_t filled = 0;
  bool ended = true;
  // While the parser is fed a cell at a time, what it has had of this one.
  bool by_cell = false;
  const char* cell_begin = nullptr;
  const char* cell_end = nullptr;
};

// libcsv lets a quoted cell run on past a quote that is not doubled. That is
// harmless within a line, but beyond it takes whole rows in.
void NoteWritten(absl::string_view cell, absl::string_view written,
                 Collector& collector) {
  Record& record = collector.record;
  const auto line_ends = std::ranges::count(written, collector.line_end);
  const bool ends_line = written.back() == collector.line_end;
  if (written.back() == collector.separator) written.remove_suffix(1);
  record.written.push_back(
      written.substr(0, written.find_last_not_of("\r\n") + 1));
  const auto lines_before = line_ends - (ends_line ? 1 : 0);
  if (lines_before > 0 && record.stray_quote == 0 &&
      std::ranges::count(written, '"') != 2 + 2 * std::ranges::count(cell, '"'))
    record.stray_quote = record.line - lines_before;
}

void CollectCell(void* data, size_t size, void* context) {
  auto& collector = *static_cast<Collector*>(context);
  const char* begin = std::exchange(collector.cell_begin, collector.cell_end);
  const absl::string_view written(begin, collector.cell_end - begin);
  if (size == 0 && collector.separator == ' ' &&
      !(collector.by_cell && absl::StartsWith(written, "\"")))
    return;
  std::vector<std::string>& cells = collector.record.cells;
  if (collector.filled == cells.size()) cells.emplace_back();
  const absl::string_view cell =
      absl::StripAsciiWhitespace({static_cast<const char*>(data), size});
  cells[collector.filled++].assign(cell.data(), cell.size());
  if (collector.by_cell && !written.empty())
    NoteWritten(cell, written, collector);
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

// Anything with an operator or a call, and a sign before a cell's address.
bool IsFormula(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (text.empty() || !absl::StrContains("=+-@", text[0])) return false;
  const absl::string_view rest = text.substr(1);
  const auto is_plain = [](char c) {
    return absl::ascii_isalpha(c) || !absl::ascii_isascii(c) || c == ' ' ||
           c == '_';
  };
  return text[0] == '=' || !(std::ranges::all_of(rest, is_plain) ||
                             ParseNumber(std::string(text)));
}

}  // namespace

char LineEndOf(absl::string_view text) {
  return absl::StrContains(text, '\n') ? '\n' : '\r';
}

size_t Record::Width() const {
  size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

bool Record::IsQuoted(size_t column) const {
  return column < written.size() &&
         absl::StartsWith(absl::StripLeadingAsciiWhitespace(written[column]),
                          "\"");
}

std::string Record::Untrimmed(size_t column) const {
  if (column >= written.size() || cells[column].empty()) return cells[column];
  absl::string_view text = written[column];
  if (IsQuoted(column)) {
    text = absl::StripAsciiWhitespace(text).substr(1);
    absl::ConsumeSuffix(&text, "\"");
  }
  return absl::StrCat(text.substr(0, text.find_first_not_of(' ')),
                      cells[column],
                      text.substr(text.find_last_not_of(' ') + 1));
}

int64_t ForEachRecord(absl::string_view text, char separator,
                      absl::FunctionRef<bool(const Record&)> visit) {
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, separator);
  csv_set_blk_size(&parser, kParserBlockBytes);
  Collector collector{separator, LineEndOf(text)};
  Record& record = collector.record;
  // The parser tells no positions, so it is fed a line at a time or, where
  // quotes or spaces would be lost, a cell at a time.
  for (bool wanted = true; wanted && record.offset < text.size();) {
    const size_t begin = record.offset;
    record.offset =
        std::min(text.find(collector.line_end, begin), text.size() - 1) + 1;
    ++record.line;
    absl::string_view line = text.substr(begin, record.offset - begin);
    record.is_multiline = !collector.ended;
    if (collector.ended) {
      if (absl::StripLeadingAsciiWhitespace(line).empty()) continue;
      collector.ended = false;
      collector.by_cell = absl::StrContains(line, '"') ||
                          (separator != ' ' && absl::StrContains(line, ' '));
      collector.cell_begin = line.data();
      record.written.clear();
      record.stray_quote = 0;
    }
    while (!line.empty()) {
      const size_t last =
          collector.by_cell ? line.find(separator) : line.size();
      const size_t size = std::min(last, line.size() - 1) + 1;
      collector.cell_end = line.data() + size;
      csv_parse(&parser, line.data(), size, CollectCell, EndRecord, &collector);
      line.remove_prefix(size);
    }
    if (record.offset == text.size())
      csv_fini(&parser, CollectCell, EndRecord, &collector);
    if (!collector.ended) continue;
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
  const auto* bytes = reinterpret_cast<const uint8_t*>(content.data());
  const uint8_t* bad = u8_check(bytes, content.size());
  const size_t good = std::min<size_t>(
      bad != nullptr ? bad - bytes : content.size(), content.find('\0'));
  if (good < content.size()) {
    const CsvText text = Separate(std::move(content));
    Record last;
    ForEachRecord(text.content.substr(0, good) + "?", text.separator,
                  [&](const Record& record) {
                    last = record;
                    return true;
                  });
    return Invalid(path, ", line ", last.line, ", column ", last.cells.size(),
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
    std::vector<Record> records =
        LeadingRecords(text.content, separator, kRowsForSeparator);
    // Titles are at the top, so the later rows decide.
    if (UsualWidth(std::span(records).subspan(records.size() / 2)) > 1) {
      text.separator = separator;
      break;
    }
  }
  return text;
}

std::string CsvCell(absl::string_view text) {
  std::string cell = absl::StrCat(IsFormula(text) ? "'" : "", text);
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

}  // namespace bezmap
