#include "io/table.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/base/parallel.h"
#include "core/base/status.h"
#include "io/labels.h"
#include "io/number.h"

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
  int64_t dropped = 0;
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
  return absl::StrCat(
      ", column '", header.names[column],
      "': ", cell.empty() ? "an empty cell" : "'" + Shorten(cell) + "'");
}

bool IsMissing(const std::string& cell) {
  constexpr std::array kSpellings = {"nan", "n/a", "#n/a", "<na>", "null", "?"};
  // "Na" is sodium.
  return cell.empty() || cell == "NA" || cell == "na" ||
         std::ranges::any_of(kSpellings, [&](const char* spelling) {
           return absl::EqualsIgnoreCase(cell, spelling);
         });
}

// False at a fault.
bool ReadRecord(const Header& header, const Record& record,
                const std::vector<int>& numeric,
                const std::vector<int>& labelled, const Faults& faults,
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
  const auto refuse = [&](int column) {
    const bool feature = std::ranges::count(faults.features, column) > 0;
    if (IsMissing(record.cells[column])) {
      return fail(
          Describe(header, record, column), " is a missing value; fill it in",
          feature ? ", name the column in --exclude, or give --drop-missing"
                  : " or remove the row");
    }
    return fail(Describe(header, record, column), " is not a finite number",
                feature ? kAdviceForText : "");
  };
  const auto is_missing = [&](int column) {
    return IsMissing(record.cells[column]);
  };
  if (faults.drop_missing && (std::ranges::any_of(numeric, is_missing) ||
                              std::ranges::any_of(labelled, is_missing))) {
    ++piece.dropped;
    return true;
  }
  for (const int column : numeric) {
    const std::optional<Number> number = ParseNumber(record.cells[column]);
    if (!number) return refuse(column);
    piece.numbers.push_back(number->value);
    auto& first = piece.first_with_mark[static_cast<size_t>(number->mark)];
    if (!first) first = {record.line, Describe(header, record, column)};
  }
  for (const int column : labelled) {
    if (is_missing(column)) return refuse(column);
    piece.labels.push_back(record.cells[column]);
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
  return Parse(path, std::move(content), expected);
}

absl::StatusOr<Table> Table::Parse(const std::string& path, std::string content,
                                   const std::string& expected) {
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
  return NotFound(path_, " has no column '", name, "'; its columns are ",
                  ListSome(all));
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

std::vector<bool> Table::BeginsWithText() const {
  std::vector<bool> is_text(header_.names.size());
  std::vector<int> unseen(is_text.size());
  std::iota(unseen.begin(), unseen.end(), 0);
  ForEachRecord(absl::string_view(text_.content).substr(header_.body_offset),
                text_.separator, [&](const Record& record) {
                  std::erase_if(unseen, [&](int column) {
                    if (column >= std::ssize(record.cells) ||
                        IsMissing(record.cells[column]))
                      return false;
                    is_text[column] = !ParseNumber(record.cells[column]);
                    return true;
                  });
                  return !unseen.empty();
                });
  return is_text;
}

absl::StatusOr<Columns> Table::Read(const std::vector<int>& numeric,
                                    const std::vector<int>& labelled,
                                    const Faults& faults) const {
  std::vector<Piece> pieces = CutIntoPieces(
      absl::string_view(text_.content).substr(header_.body_offset));
  ParallelFor(std::ssize(pieces), 1, [&](Index i, Index /*end*/) {
    Piece& piece = pieces[i];
    piece.line_count =
        ForEachRecord(piece.text, text_.separator, [&](const Record& record) {
          return ReadRecord(header_, record, numeric, labelled, faults, piece);
        });
  });

  Columns columns;
  std::array<std::string, 4> first_with_mark;
  std::vector<Index> first_rows;
  std::vector<LabelCollector> collectors(labelled.size());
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
    for (size_t i = 0; i < piece.labels.size(); ++i)
      collectors[i % labelled.size()].Add(piece.labels[i]);
    lines += piece.line_count;
    columns.dropped += piece.dropped;
  }
  for (LabelCollector& collector : collectors)
    columns.labels.push_back(std::move(collector).Finish());
  BEZMAP_RETURN_IF_ERROR(At(CheckMarks(first_with_mark), path_));
  if (columns.lines.empty())
    return Invalid(path_, " has no rows of data",
                   columns.dropped > 0 ? " without a missing value" : "");
  columns.numbers.resize(std::ssize(numeric), std::ssize(columns.lines));
  if (numeric.empty()) return columns;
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
