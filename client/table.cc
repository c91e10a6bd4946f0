#include "client/table.h"

#include <algorithm>
#include <array>
#include <map>
#include <variant>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "client/number.h"
#include "core/base/parallel.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

using Mark = Number::Mark;

constexpr size_t kPieceBytes = size_t{1} << 20U;

// Something to say about a line.
struct Remark {
  int64_t line;
  std::string text;
};

// What one thread makes of some whole lines. Line numbers are its own.
struct Piece {
  absl::string_view text;
  int64_t line_count = 0;
  std::vector<double> numbers;  // Row by row.
  std::vector<std::string> labels;
  std::vector<int64_t> lines;
  std::optional<Remark> fault;
  std::array<std::optional<Remark>, 4> first_with_mark;
};

std::vector<Piece> CutIntoPieces(absl::string_view body) {
  std::vector<Piece> pieces;
  while (!body.empty()) {
    size_t end = 0;
    // A line end inside quotes is not the end of a row.
    for (bool quoted = true; quoted && end < body.size();) {
      end = std::min(body.find('\n', end + kPieceBytes), body.size() - 1) + 1;
      quoted = std::count(body.data(), body.data() + end, '"') % 2 == 1;
    }
    pieces.push_back({body.substr(0, end)});
    body.remove_prefix(end);
  }
  return pieces;
}

std::string Describe(const Header& header, const Record& record, int column) {
  const std::string& cell = record.cells[column];
  // Cut at a whole character.
  size_t shown = std::min<size_t>(cell.size(), 60);
  while ((static_cast<unsigned char>(cell[shown]) & 0xC0U) == 0x80U) --shown;
  return absl::StrCat(
      ", column '", header.names[column], "': ",
      cell.empty() ? "an empty cell" : "'" + cell.substr(0, shown) + "'");
}

bool IsMissing(const std::string& cell) {
  return cell.empty() || cell == "NA" || absl::EqualsIgnoreCase(cell, "nan");
}

// False at a fault.
bool ReadRecord(const Header& header, const Record& record,
                const std::vector<int>& numeric, std::optional<int> label,
                Piece& piece) {
  const auto fail = [&](const auto&... parts) {
    piece.fault = {record.line, absl::StrCat(parts...)};
    return false;
  };
  const size_t width = header.names.size();
  if (record.cells.size() < width || record.Width() > width) {
    return fail(": the row has ", record.cells.size(), " cells but ",
                header.present ? "the header has " : "the others have ", width);
  }
  for (const int column : numeric) {
    const std::optional<Number> number = ParseNumber(record.cells[column]);
    if (!number) {
      return fail(Describe(header, record, column),
                  IsMissing(record.cells[column])
                      ? " is a missing value; fill it in or remove the row"
                      : " is not a finite number");
    }
    piece.numbers.push_back(number->value);
    auto& first = piece.first_with_mark[static_cast<size_t>(number->mark)];
    if (!first) first = {record.line, Describe(header, record, column)};
  }
  if (label) {
    if (IsMissing(record.cells[*label])) {
      return fail(Describe(header, record, *label), " is a missing label");
    }
    piece.labels.push_back(record.cells[*label]);
  }
  piece.lines.push_back(record.line);
  return true;
}

// `first` holds the place of the first number with each mark, or nothing.
absl::Status CheckMarks(const std::array<std::string, 4>& first) {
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

}  // namespace

absl::StatusOr<Table> Table::Open(const std::string& path,
                                  const std::string& expected) {
  BEZMAP_ASSIGN_OR_RETURN(std::string content, ReadText(path));
  CsvText text = Separate(std::move(content));
  BEZMAP_ASSIGN_OR_RETURN(Header header, At(FindHeader(text, expected), path));
  return Table(path, std::move(text), std::move(header));
}

absl::StatusOr<Table> Table::OpenNumbers(const std::string& path, int skip) {
  if (skip < 0) return Invalid("cannot skip ", skip, " lines");
  BEZMAP_ASSIGN_OR_RETURN(const std::string content, ReadText(path));
  // The last line to skip, or a first comment, may hold the columns' names.
  const int line = std::max(skip, 1);
  CsvText text = Separate(WithoutComments(content, skip, line));
  absl::StatusOr<Header> header = FindHeader(text, "");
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
    header = FindHeader(text, "");
  }
  BEZMAP_RETURN_IF_ERROR(At(header.status(), path));
  return Table(path, std::move(text), *std::move(header));
}

absl::StatusOr<int> Table::Find(const std::string& name) const {
  if (const std::optional<int> column = names_.Find(name)) return *column;
  const std::vector<std::string>& all = header_.names;
  if (!header_.present) {
    return NotFound(path_, " has no column '", name,
                    "': it has no header row, so its columns are named 1 to ",
                    all.size());
  }
  constexpr size_t kShown = 20;
  return NotFound(
      path_, " has no column '", name, "'; its columns are ",
      absl::StrJoin(std::span(all).first(std::min(all.size(), kShown)), ", "),
      all.size() > kShown ? ", ..." : "");
}

absl::StatusOr<std::vector<int>> Table::DataColumns() const {
  std::vector<int> columns;
  for (int c = 0; c < std::ssize(header_.names); ++c) {
    if (!header_.names[c].empty()) {
      columns.push_back(c);
    } else if (!columns.empty()) {
      return Invalid(path_, ": column ", c + 1, " has no name");
    }
  }
  return columns;
}

absl::StatusOr<Columns> Table::Read(const std::vector<int>& numeric,
                                    std::optional<int> label) const {
  std::vector<Piece> pieces = CutIntoPieces(
      absl::string_view(text_.content).substr(header_.body_offset));
  ParallelFor(std::ssize(pieces), 1, [&](Index i, Index /*end*/) {
    Piece& piece = pieces[i];
    piece.line_count =
        ForEachRecord(piece.text, text_.separator, [&](const Record& record) {
          return ReadRecord(header_, record, numeric, label, piece);
        });
  });

  Columns columns;
  std::array<std::string, 4> first_with_mark;
  std::vector<Index> first_rows;
  // "1" and "1.0" are one label.
  std::map<std::variant<double, std::string>, int> levels;
  int64_t lines = header_.lines;
  for (const Piece& piece : pieces) {
    const auto place = [&](const Remark& remark) {
      return absl::StrCat("line ", lines + remark.line, remark.text);
    };
    if (piece.fault) return Invalid(path_, ", ", place(*piece.fault));
    for (size_t m = 0; m < first_with_mark.size(); ++m) {
      const std::optional<Remark>& first = piece.first_with_mark[m];
      if (first && first_with_mark[m].empty())
        first_with_mark[m] = place(*first);
    }
    first_rows.push_back(std::ssize(columns.lines));
    for (const int64_t line : piece.lines)
      columns.lines.push_back(lines + line);
    for (const std::string& text : piece.labels) {
      std::variant<double, std::string> level = text;
      // Longer digits are an ID that a double would round.
      const std::optional<Number> number = ParseNumber(text);
      if (number && std::abs(number->value) < 1e15) level = number->value;
      const auto [entry, added] =
          levels.try_emplace(level, static_cast<int>(levels.size()));
      columns.labels.push_back(entry->second);
      if (added) columns.label_texts.push_back(text);
    }
    lines += piece.line_count;
  }
  BEZMAP_RETURN_IF_ERROR(At(CheckMarks(first_with_mark), path_));
  if (columns.lines.empty()) return Invalid(path_, " has no rows of data");
  columns.numbers.resize(std::ssize(numeric), std::ssize(columns.lines));
  ParallelFor(std::ssize(pieces), 1, [&](Index i, Index /*end*/) {
    const Index rows = std::ssize(pieces[i].lines);
    const std::vector<double> numbers = std::move(pieces[i].numbers);
    columns.numbers.middleCols(first_rows[i], rows) =
        Eigen::Map<const Eigen::MatrixXd>(numbers.data(), std::ssize(numeric),
                                          rows);
  });
  return columns;
}

}  // namespace bezmap
