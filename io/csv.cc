#include "io/csv.h"

#include <csv.h>
#include <unistr.h>

#include <algorithm>
#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "io/files.h"
#include "io/number.h"
#include "io/unpack.h"

namespace bezmap {
namespace {

constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Enough rows that titles are in the minority of the later half.
constexpr size_t kRowsForSeparator = 24;
// Under a wrong separator, a quote can make one cell of the whole file, so the
// parser's buffer grows in long steps.
constexpr size_t kParserBlockBytes = 65536;

// Gathers a record from its lines. libcsv does not tell how a cell was written,
// so it is fed one cell at a time, and only those whose quotes need parsing.
class RecordBuilder {
 public:
  RecordBuilder(char separator, char line_end)
      : separator_(separator), line_end_(line_end) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
    csv_set_blk_size(&parser_, kParserBlockBytes);
  }
  RecordBuilder(const RecordBuilder&) = delete;
  RecordBuilder& operator=(const RecordBuilder&) = delete;
  ~RecordBuilder() { csv_free(&parser_); }

  // Takes a line with its line end. Returns the record, if it ends there.
  const Record* Add(absl::string_view line, bool is_last) {
    ++record_.line;
    record_.offset += line.size();
    record_.is_multiline = open_cell_ != nullptr;
    if (!record_.is_multiline) {
      record_.written.clear();
      record_.stray_quote = 0;
    }
    for (bool more = true; more;) {
      const size_t end = line.find(separator_);
      more = end != absl::string_view::npos;
      const absl::string_view fed = line.substr(0, more ? end + 1 : end);
      written_ = line.substr(0, end);
      if (!more) absl::ConsumeSuffix(&written_, "\n");
      if (!more) absl::ConsumeSuffix(&written_, "\r");
      AddPart(fed);
      line.remove_prefix(fed.size());
    }
    if (is_last && open_cell_ != nullptr)
      csv_fini(&parser_, OnCell, nullptr, this);
    if (open_cell_ != nullptr) return nullptr;
    record_.cells.resize(record_.written.size());
    return &record_;
  }

  int64_t lines() const { return record_.line; }

 private:
  // `part` runs up to and with a separator or a line end.
  void AddPart(absl::string_view part) {
    if (open_cell_ == nullptr) {
      const absl::string_view text = absl::StripAsciiWhitespace(written_);
      if (text.empty() && separator_ == ' ') return;
      if (text.empty() || text[0] != '"') return AddCell(text);
      if (text.find('"', 1) == text.size() - 1)
        return AddCell(
            absl::StripAsciiWhitespace(text.substr(1, text.size() - 2)));
      open_cell_ = part.data();
    }
    csv_parse(&parser_, part.data(), part.size(), OnCell, nullptr, this);
  }

  void AddCell(absl::string_view text) {
    const size_t column = record_.written.size();
    if (column == record_.cells.size()) record_.cells.emplace_back();
    record_.cells[column].assign(text.data(), text.size());
    record_.written.push_back(written_);
  }

  static void OnCell(void* data, size_t size, void* context) {
    auto& self = *static_cast<RecordBuilder*>(context);
    absl::string_view& written = self.written_;
    if (const char* begin = std::exchange(self.open_cell_, nullptr))
      written =
          absl::string_view(begin, written.data() + written.size() - begin);
    const absl::string_view cell(static_cast<const char*>(data), size);
    self.AddCell(absl::StripAsciiWhitespace(cell));
    // libcsv lets a cell run on past a quote that is not doubled. That is
    // harmless within a line, but beyond it takes whole rows in.
    const auto line_ends = std::ranges::count(written, self.line_end_);
    if (line_ends > 0 && self.record_.stray_quote == 0 &&
        std::ranges::count(written, '"') !=
            2 + 2 * std::ranges::count(cell, '"'))
      self.record_.stray_quote = self.record_.line - line_ends;
  }

  char separator_;
  char line_end_;
  csv_parser parser_{};
  Record record_;
  absl::string_view written_;
  const char* open_cell_ = nullptr;  // Where the cell in the parser began.
};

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

// As a separator does that is only some quoted cell's text.
bool CutsQuotes(const Record& record) {
  return std::ranges::any_of(record.written, [](absl::string_view written) {
    const absl::string_view text = absl::StripAsciiWhitespace(written);
    return absl::StrContains(text, '"') &&
           (text.front() != '"' || text.back() != '"');
  });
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
  if (cells[column].empty()) return "";
  absl::string_view text = written[column];
  if (IsQuoted(column)) {
    text = absl::StripAsciiWhitespace(text).substr(1);
    absl::ConsumeSuffix(&text, "\"");
  }
  if (text.size() == cells[column].size()) return cells[column];
  return absl::StrCat(text.substr(0, text.find_first_not_of(' ')),
                      cells[column],
                      text.substr(text.find_last_not_of(' ') + 1));
}

int64_t ForEachRecord(absl::string_view text, char separator,
                      absl::FunctionRef<bool(const Record&)> visit) {
  const char line_end = LineEndOf(text);
  RecordBuilder builder(separator, line_end);
  while (!text.empty()) {
    const size_t size = std::min(text.find(line_end), text.size() - 1) + 1;
    const Record* record =
        builder.Add(text.substr(0, size), size == text.size());
    text.remove_prefix(size);
    if (record == nullptr) continue;
    // A missing value in a table of one column is saved as "".
    const bool blank = record->Width() == 0 &&
                       !(record->cells.size() == 1 && record->IsQuoted(0));
    if (!blank && !visit(*record)) break;
  }
  return builder.lines();
}

std::vector<Record> LeadingRecords(absl::string_view text, char separator,
                                   size_t most) {
  std::vector<Record> records;
  ForEachRecord(text, separator, [&](const Record& record) {
    if (record.Width() > 0) records.push_back(record);
    return records.size() < most;
  });
  return records;
}

size_t EndOfRecords(absl::string_view lines, char separator) {
  if (!absl::StrContains(lines, '"')) return lines.size();
  // The last may have a cell in quotes that goes on in the next line.
  size_t end = 0;
  ForEachRecord(lines, separator, [&](const Record& record) {
    if (record.offset < lines.size()) end = record.offset;
    return true;
  });
  return end;
}

bool HasRecords(absl::string_view text, char separator) {
  bool found = false;
  ForEachRecord(text, separator, [&](const Record& /*record*/) {
    found = true;
    return false;
  });
  return found;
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
  BEZMAP_ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  return ToText(path, std::move(bytes));
}

absl::StatusOr<std::string> ToText(const std::string& path, std::string bytes) {
  BEZMAP_ASSIGN_OR_RETURN(std::string content,
                          At(Unpack(std::move(bytes)), path));
  return CheckText(path, std::move(content), 0);
}

absl::StatusOr<std::string> CheckText(const std::string& path,
                                      std::string content,
                                      int64_t lines_before) {
  // Most files are ASCII, which needs no second look.
  const size_t ascii =
      std::ranges::find_if(
          content, [](char c) { return static_cast<signed char>(c) <= 0; }) -
      content.begin();
  const auto* first = reinterpret_cast<const uint8_t*>(content.data());
  const uint8_t* bad = u8_check(first + ascii, content.size() - ascii);
  const size_t good = std::min<size_t>(
      bad != nullptr ? bad - first : content.size(), content.find('\0', ascii));
  if (good < content.size()) {
    const CsvText text = Separate(std::move(content));
    Record last;
    ForEachRecord(text.content.substr(0, good) + "?", text.separator,
                  [&](const Record& record) {
                    last = record;
                    return true;
                  });
    return Invalid(path, ", line ", lines_before + last.line, ", column ",
                   last.cells.size(),
                   ": this is not UTF-8 text; save the file as UTF-8 CSV");
  }
  if (lines_before == 0 && absl::StartsWith(content, kByteOrderMark))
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
  std::optional<char> doubtful;
  // Commas come after the separators that go with decimal commas.
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    const std::vector<Record> records =
        LeadingRecords(text.content, separator, kRowsForSeparator);
    // Titles are at the top, so the later rows decide.
    const auto later = std::span(records).subspan(records.size() / 2);
    // Spaces would cut the quoted words of any sentence cleanly.
    if (UsualWidth(later) < 2 || (separator == ' ' && doubtful)) continue;
    text.separator = separator;
    if (std::ranges::none_of(later, CutsQuotes)) return text;
    doubtful = doubtful.value_or(separator);
  }
  text.separator = doubtful.value_or(',');
  return text;
}

std::string CsvCell(absl::string_view text) {
  std::string cell = absl::StrCat(IsFormula(text) ? "'" : "", text);
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

}  // namespace bezmap
