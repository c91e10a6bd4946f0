#include "io/frame.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/ascii.h"
#include "core/base/status.h"
#include "core/data/coding.h"
#include "io/number.h"

namespace bezmap {
namespace {

// For each row, `of_text` at its text, or `absent` where it has none.
template <typename Value>
Value AtRow(const FrameColumn& column, Index row,
            const std::vector<Value>& of_text, const Value& absent) {
  const double position = column.values[row];
  return std::isnan(position) ? absent : of_text[static_cast<size_t>(position)];
}

std::string Trim(const std::string& text) {
  return std::string(absl::StripAsciiWhitespace(text));
}

std::vector<Index> MissingRows(const FrameColumn& column, int index,
                               const MissingPolicy& missing) {
  std::vector<bool> of_text;
  of_text.reserve(column.texts.size());
  for (const std::string& text : column.texts)
    of_text.push_back(missing.IsMissingAt(Trim(text), index));
  std::vector<Index> rows;
  for (Index row = 0; row < std::ssize(column.values); ++row) {
    if (column.texts.empty() ? std::isnan(column.values[row])
                             : AtRow(column, row, of_text, true))
      rows.push_back(row);
  }
  return rows;
}

}  // namespace

absl::StatusOr<Frame> Frame::Create(std::vector<FrameColumn> columns) {
  Header header{.present = true};
  for (const FrameColumn& column : columns) {
    header.names.push_back(column.name);
    const auto is_stray = [&](double position) {
      return position < 0 ||
             position >= static_cast<double>(column.texts.size());
    };
    if (!column.texts.empty() && std::ranges::any_of(column.values, is_stray))
      return Invalid("the column '", column.name,
                     "' has a code that is not one of its texts");
  }
  return Frame(std::move(header), std::move(columns));
}

std::string Frame::Place(int64_t line) const {
  return absl::StrCat("row ", line);
}

absl::StatusOr<std::vector<int>> Frame::DataColumns() const {
  std::vector<int> columns(columns_.size());
  std::ranges::iota(columns, 0);
  return columns;
}

std::vector<bool> Frame::BeginsWithText() const {
  std::vector<bool> is_text;
  is_text.reserve(columns_.size());
  for (const FrameColumn& column : columns_) {
    const auto first = std::ranges::find_if(
        column.texts,
        [](const std::string& text) { return !IsMissing(Trim(text)); });
    is_text.push_back(first != column.texts.end() &&
                      !ParseNumber(Trim(*first)));
  }
  return is_text;
}

std::string Frame::Cell(int column, Index row) const {
  const FrameColumn& own = columns_[column];
  return own.texts.empty() ? FullPrecision(own.values[row])
                           : AtRow(own, row, own.texts, std::string());
}

absl::StatusOr<Columns> Frame::ReadRows(const std::vector<int>& numeric,
                                        const std::vector<int>& labelled,
                                        const MissingPolicy& missing,
                                        Drops& drops) const {
  std::vector<int> used = numeric;
  used.append_range(labelled);
  const Index count = used.empty() ? 0 : std::ssize(columns_[used[0]].values);
  std::vector<bool> dropped(count);
  for (const int column : used) {
    const FrameColumn& own = columns_[column];
    if (std::ssize(own.values) != count)
      return Invalid("the column '", own.name, "' has ", own.values.size(),
                     " cells, but needs one for each of ", count, " rows");
    if (!missing.drop_rows || missing.Of(column).imputed) continue;
    for (const Index row : MissingRows(own, column, missing)) {
      if (drops.first.empty())
        drops.first =
            Place(row + 1) + DescribeCell(own.name, Cell(column, row));
      dropped[row] = true;
    }
  }
  Columns columns;
  for (Index row = 0; row < count; ++row) {
    if (!dropped[row]) columns.lines.push_back(row + 1);
  }
  const Index rows = std::ssize(columns.lines);
  drops.count = count - rows;

  // Succeeds if the row goes on without this cell.
  const auto pass = [&](int column, Index row, bool is_label) -> absl::Status {
    const std::string cell = Trim(Cell(column, columns.lines[row] - 1));
    if (missing.Of(column).imputed && missing.IsMissingAt(cell, column))
      return absl::OkStatus();
    std::string why = absl::StrCat(
        Place(columns.lines[row]), DescribeCell(columns_[column].name, cell),
        " ", missing.Explain(cell, column, is_label));
    if (!missing.keep_faults) return Invalid(why);
    columns.faults.emplace(row, std::move(why));
    return absl::OkStatus();
  };

  columns.numbers.resize(std::ssize(numeric), rows);
  for (Index j = 0; const int column : numeric) {
    const FrameColumn& own = columns_[column];
    std::vector<double> of_text;
    for (const std::string& text : own.texts) {
      const std::optional<Number> number = ParseNumber(Trim(text));
      of_text.push_back(number && number->mark != Number::Mark::kEither
                            ? number->value
                            : kUndefined);
    }
    auto values = columns.numbers.row(j++);
    for (Index row = 0; row < rows; ++row) {
      const Index from = columns.lines[row] - 1;
      values[row] = of_text.empty() ? own.values[from]
                                    : AtRow(own, from, of_text, kUndefined);
      if (std::isfinite(values[row])) continue;
      BEZMAP_RETURN_IF_ERROR(pass(column, row, /*is_label=*/false));
      values[row] = kUndefined;
    }
  }
  for (const int column : labelled) {
    const FrameColumn& own = columns_[column];
    Labels& labels = columns.labels.emplace_back(
        own.name, /*were_numbers=*/own.texts.empty());
    const std::vector<Index> absent = MissingRows(own, column, missing);
    for (Index row = 0; row < rows; ++row) {
      const Index from = columns.lines[row] - 1;
      const bool is_absent = std::ranges::binary_search(absent, from);
      if (is_absent)
        BEZMAP_RETURN_IF_ERROR(pass(column, row, /*is_label=*/true));
      labels.Add(is_absent ? Input::kMissingLevel : Cell(column, from));
    }
  }
  return columns;
}

}  // namespace bezmap
