#include "io/table.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/data/coding.h"
#include "io/files.h"
#include "io/number.h"

namespace bezmap {
namespace {

using Mark = Number::Mark;

// Milliseconds of work for a thread, which outweighs handing it over.
constexpr size_t kChunkBytes = size_t{1} << 18U;

// Something to say about a line.
struct LineNote {
  int64_t line;
  std::string text;
};

// What one thread makes of some whole lines. Line numbers are its own.
struct Chunk {
  absl::string_view text;
  // The place of its first row among all, if no earlier line is left out.
  Index first_place = 0;
  int64_t line_count = 0;
  std::vector<double> numbers;  // Row by row, until they are in their places.
  std::vector<std::string> labels;
  std::vector<int64_t> lines;
  int64_t dropped = 0;
  std::vector<std::pair<Index, LineNote>> faulty_rows;
  std::optional<LineNote> fault;
  std::optional<LineNote> first_dropped;
  std::optional<LineNote> first_like_rows;
  std::array<std::optional<LineNote>, 4> first_with_mark;
};

std::vector<Chunk> CutIntoChunks(absl::string_view body) {
  std::vector<Chunk> chunks;
  while (!body.empty()) {
    size_t end = 0;
    // A line end inside quotes is not the end of a row.
    for (Index quotes = 0;
         end < body.size() && (end == 0 || quotes % 2 == 1);) {
      const size_t begin = end;
      end = std::min(body.find('\n', end + kChunkBytes), body.size() - 1) + 1;
      quotes += std::count(body.data() + begin, body.data() + end, '"');
    }
    chunks.push_back({body.substr(0, end)});
    body.remove_prefix(end);
  }
  return chunks;
}

// A row has a line end, and a separator between its cells.
Index MostRows(absl::string_view text, size_t width) {
  const char line_end = LineEndOf(text);
  const Index lines =
      std::ranges::count(text, line_end) + (text.back() == line_end ? 0 : 1);
  return std::min(lines, static_cast<Index>((text.size() + 1) /
                                            std::max<size_t>(width, 1)));
}

// Removes the places that no chunk has filled.
void CloseGaps(const std::vector<Chunk>& chunks, Matrix& numbers) {
  std::vector<Index> filled;
  for (const Chunk& chunk : chunks) {
    for (Index row = 0; row < std::ssize(chunk.lines); ++row)
      filled.push_back(chunk.first_place + row);
  }
  if (std::ssize(filled) < numbers.cols())
    numbers = Matrix(numbers(Eigen::all, filled));
}

std::string Describe(const Header& header, const Record& record, int column) {
  return DescribeCell(header.names[column], record.cells[column]);
}

// Two stray quotes, such as ditto marks, make one well-formed cell of all that
// is between them: as many separators as its lines would have as rows.
bool HoldsRows(absl::string_view cell, char separator, size_t width) {
  const size_t lines = std::ranges::count(cell, '\n');
  return lines > 0 && std::cmp_equal(std::ranges::count(cell, separator),
                                     lines * (width - 1));
}

// Reads the rows of any chunk in one way.
struct RowReader {
  const Header& header;
  char separator;
  const std::vector<int>& numeric;
  const std::vector<int>& labelled;
  const MissingPolicy& missing;

  bool IsMissingAt(const Record& record, int column) const {
    return missing.IsMissingAt(record.cells[column], column);
  }

  // False at a fault.
  bool Read(const Record& record, Chunk& chunk) const {
    const auto fail = [&](int64_t line, const auto&... parts) {
      chunk.fault = {line, absl::StrCat(parts...)};
      return false;
    };
    // Whether the row goes on without this cell.
    const auto pass = [&](int column, bool is_label) {
      if (missing.Of(column).imputed && IsMissingAt(record, column))
        return true;
      const std::string why =
          absl::StrCat(Describe(header, record, column), " ",
                       missing.Explain(record.cells[column], column, is_label));
      if (!missing.keep_faults) return fail(record.line, why);
      chunk.faulty_rows.push_back(
          {std::ssize(chunk.lines), {record.line, why}});
      return true;
    };
    if (record.stray_quote > 0) return fail(record.stray_quote, kStrayQuote);
    const size_t width = header.names.size();
    if (width > 1 && record.Width() == 0) return true;
    if (record.cells.size() < width || record.Width() > width) {
      return fail(
          record.line, ": the row has ", record.cells.size(), " cells but ",
          header.present ? "the header has " : "the others have ", width);
    }
    for (size_t c = 0; record.is_multiline && c < width; ++c) {
      if (chunk.first_like_rows ||
          !HoldsRows(record.written[c], separator, width))
        continue;
      chunk.first_like_rows = {record.line,
                               Describe(header, record, static_cast<int>(c))};
    }
    for (const std::vector<int>* columns : {&numeric, &labelled}) {
      if (!missing.drop_rows) break;
      for (const int column : *columns) {
        if (!IsMissingAt(record, column) || missing.Of(column).imputed)
          continue;
        if (chunk.dropped++ == 0)
          chunk.first_dropped = {record.line, Describe(header, record, column)};
        return true;
      }
    }
    for (const int column : numeric) {
      const std::optional<Number> number = ParseNumber(record.cells[column]);
      if (!number && !pass(column, /*is_label=*/false)) return false;
      chunk.numbers.push_back(number ? number->value : kUndefined);
      if (!number) continue;
      auto& first = chunk.first_with_mark[static_cast<size_t>(number->mark)];
      if (!first) first = {record.line, Describe(header, record, column)};
    }
    for (size_t left = labelled.size(); const int column : labelled) {
      const bool absent =
          left-- > missing.verbatim && IsMissingAt(record, column);
      if (absent && !pass(column, /*is_label=*/true)) return false;
      chunk.labels.push_back(absent ? Input::kMissingLevel
                                    : record.Untrimmed(column));
    }
    chunk.lines.push_back(record.line);
    return true;
  }
};

}  // namespace

bool DecimalMarks::undecided() const {
  const auto has = [&](Mark mark) {
    return !first[static_cast<size_t>(mark)].empty();
  };
  return has(Mark::kEither) && !has(Mark::kComma) && !has(Mark::kPoint);
}

absl::Status DecimalMarks::Check() const {
  const std::string& point = first[static_cast<size_t>(Mark::kPoint)];
  const std::string& comma = first[static_cast<size_t>(Mark::kComma)];
  const std::string& either = first[static_cast<size_t>(Mark::kEither)];
  if (!comma.empty() && !point.empty()) {
    return Invalid(
        comma, " has a decimal comma, but ", point,
        " has a point; use one decimal mark and no thousands separator");
  }
  if (!either.empty() && comma.empty()) {
    return Invalid(either,
                   " may have a decimal comma or a thousands separator; "
                   "save the file with decimal points and no grouping");
  }
  return absl::OkStatus();
}

absl::StatusOr<Table> Table::Open(const std::string& path) {
  BEZMAP_ASSIGN_OR_RETURN(std::string content, ReadText(path));
  return Parse(path, std::move(content), {});
}

absl::StatusOr<Table> Table::Parse(const std::string& path, std::string content,
                                   const ExpectedNames& expected) {
  CsvText text = Separate(std::move(content));
  BEZMAP_ASSIGN_OR_RETURN(Header header, At(FindHeader(text, expected), path));
  if (header.counts_up) {
    Warn(absl::StrCat(path, ", line ", header.lines,
                      " counts up, so it is read as the columns' names"));
  }
  return Table(path, std::move(text), std::move(header));
}

absl::StatusOr<Table> Table::OpenNumbers(const std::string& path, int skip) {
  if (skip < 0) return Invalid("cannot skip ", skip, " lines");
  BEZMAP_ASSIGN_OR_RETURN(const std::string content, ReadText(path));
  // The last line to skip, or a first comment, may hold the columns' names.
  const int line = std::max(skip, 1);
  CsvText text = Separate(WithoutComments(content, skip, line));
  absl::StatusOr<Header> header = FindHeader(text);
  const auto fits = [&](const Record& row) {
    return row.Width() == header->names.size();
  };
  if (!header.ok() || !header->present || header->lines != line ||
      !std::ranges::all_of(
          LeadingRecords(
              absl::string_view(text.content).substr(header->body_offset),
              text.separator, 1),
          fits)) {
    text = Separate(WithoutComments(content, skip, 0));
    header = FindHeader(text);
  }
  BEZMAP_RETURN_IF_ERROR(At(header.status(), path));
  return Table(path, std::move(text), *std::move(header));
}

void Table::SetBody(std::string rows, int64_t lines_before,
                    DecimalMarks& marks) {
  text_.content = std::move(rows);
  header_.body_offset = 0;
  header_.lines = lines_before;
  marks_ = &marks;
}

absl::StatusOr<std::vector<int>> Table::DataColumns() const {
  std::vector<int> columns;
  std::vector<size_t> unnamed;
  for (int c = 0; c < std::ssize(header_.names); ++c) {
    if (!header_.names[c].empty()) {
      columns.push_back(c);
    } else if (!columns.empty()) {
      unnamed.push_back(c);
    }
  }
  if (unnamed.empty()) return columns;
  absl::Status fault;
  ForEachRecord(body(), text_.separator, [&](const Record& record) {
    for (const size_t c : unnamed) {
      if (c >= record.cells.size() || record.cells[c].empty()) continue;
      fault.Update(Invalid(path_, ": column ", c + 1, " has no name, but line ",
                           header_.lines + record.line, " has ",
                           Quote(record.cells[c]), " in it"));
    }
    return fault.ok();
  });
  if (!fault.ok()) return fault;
  return columns;
}

std::vector<bool> Table::BeginsWithText() const {
  std::vector<bool> is_text(header_.names.size());
  std::vector<int> unseen(is_text.size());
  std::ranges::iota(unseen, 0);
  ForEachRecord(body(), text_.separator, [&](const Record& record) {
    std::erase_if(unseen, [&](int column) {
      if (column >= std::ssize(record.cells) || IsMissing(record.cells[column]))
        return false;
      is_text[column] = !ParseNumber(record.cells[column]);
      return true;
    });
    return !unseen.empty();
  });
  return is_text;
}

std::string Table::Place(int64_t line) const {
  return absl::StrCat(path_, ", line ", line);
}

absl::StatusOr<Columns> Table::ReadRows(const std::vector<int>& numeric,
                                        const std::vector<int>& labelled,
                                        const MissingPolicy& missing,
                                        Drops& drops) const {
  std::vector<Chunk> chunks = CutIntoChunks(body());
  const RowReader reader{header_, text_.separator, numeric, labelled, missing};
  Index places = 0;
  for (Chunk& chunk : chunks) {
    chunk.first_place = places;
    places += MostRows(chunk.text, header_.names.size());
  }
  Columns columns;
  columns.numbers.resize(std::ssize(numeric), places);
  ParallelFor(std::ssize(chunks), 1, [&](Index i, Index /*end*/) {
    Chunk& chunk = chunks[i];
    chunk.line_count = ForEachRecord(
        chunk.text, text_.separator,
        [&](const Record& record) { return reader.Read(record, chunk); });
    const std::vector<double> numbers = std::move(chunk.numbers);
    const Index rows = std::ssize(chunk.lines);
    if (numbers.empty()) return;
    columns.numbers.middleCols(chunk.first_place, rows) =
        Eigen::Map<const Eigen::MatrixXd>(numbers.data(), std::ssize(numeric),
                                          rows);
  });

  for (const int column : labelled)
    columns.labels.emplace_back(header_.names[column]);
  DecimalMarks own_marks;
  DecimalMarks& marks = marks_ != nullptr ? *marks_ : own_marks;
  std::string first_like_rows;
  int64_t lines = header_.lines;
  for (const Chunk& chunk : chunks) {
    const auto keep_first = [&](const std::optional<LineNote>& note,
                                std::string& place) {
      if (note && place.empty())
        place = absl::StrCat("line ", lines + note->line, note->text);
    };
    if (chunk.fault)
      return Invalid(path_, ", line ", lines + chunk.fault->line,
                     chunk.fault->text);
    for (size_t m = 0; m < marks.first.size(); ++m)
      keep_first(chunk.first_with_mark[m], marks.first[m]);
    keep_first(chunk.first_dropped, drops.first);
    keep_first(chunk.first_like_rows, first_like_rows);
    for (const auto& [row, note] : chunk.faulty_rows)
      columns.faults.emplace(std::ssize(columns.lines) + row,
                             Place(lines + note.line) + note.text);
    for (const int64_t line : chunk.lines)
      columns.lines.push_back(lines + line);
    for (size_t i = 0; i < chunk.labels.size(); ++i)
      columns.labels[i % labelled.size()].Add(chunk.labels[i]);
    lines += chunk.line_count;
    drops.count += chunk.dropped;
  }
  BEZMAP_RETURN_IF_ERROR(At(marks.Check(), path_));

  if (!first_like_rows.empty()) {
    Warn(absl::StrCat(path_, ", ", first_like_rows,
                      " is one cell in quotes, but its lines look like rows"));
  }

  CloseGaps(chunks, columns.numbers);
  return columns;
}

}  // namespace bezmap
