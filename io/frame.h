#ifndef BEZMAP_IO_FRAME_H_
#define BEZMAP_IO_FRAME_H_

#include <span>
#include <string>
#include <vector>

#include "core/data/dataset.h"
#include "io/source.h"

namespace bezmap {

// A column in memory, which must outlive its frame.
struct FrameColumn {
  std::string name;
  // NaN where a cell is missing. With `texts`, positions among those.
  std::span<const double> values;
  std::vector<std::string> texts;
};

// Columns that a program has, as from a call or a data frame.
class Frame final : public Source {
 public:
  // InvalidArgument if a column's positions are not among its texts.
  static absl::StatusOr<Frame> Create(std::vector<FrameColumn> columns);

  std::string Place(int64_t line) const override;
  absl::StatusOr<std::vector<int>> DataColumns() const override;
  std::vector<bool> BeginsWithText() const override;

 private:
  Frame(Header header, std::vector<FrameColumn> columns)
      : Source("the data", std::move(header)), columns_(std::move(columns)) {}

  absl::StatusOr<Columns> ReadRows(const std::vector<int>& numeric,
                                   const std::vector<int>& labelled,
                                   const MissingPolicy& missing,
                                   Drops& drops) const override;
  std::string Cell(int column, Index row) const;

  std::vector<FrameColumn> columns_;
};

}  // namespace bezmap

#endif  // BEZMAP_IO_FRAME_H_
