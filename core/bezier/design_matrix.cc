#include "core/bezier/design_matrix.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/base/matrix.h"
#include "core/base/products.h"

namespace bezmap {
namespace {

// 4 MB, which is still enough work for all cores.
constexpr Index kBlockValues = Index{1} << 19U;
// A block's cross-products are square, and adding them up should cost little
// next to making them.
constexpr Index kLeastRowsPerColumn = 8;

}  // namespace

DesignMatrix::DesignMatrix(Index rows, Index cols, MakeRows make)
    : rows_(rows), cols_(cols) {
  if (rows > 0 && rows <= BlockRows()) {
    whole_ = std::make_shared<const Matrix>(make(0, rows));
  } else {
    make_ = std::make_shared<const MakeRows>(std::move(make));
  }
}

DesignMatrix::DesignMatrix(Matrix whole)
    : rows_(whole.rows()),
      cols_(whole.cols()),
      whole_(std::make_shared<const Matrix>(std::move(whole))) {}

Index DesignMatrix::BlockRows() const {
  return std::max(kBlockValues / std::max<Index>(cols_, 1),
                  kLeastRowsPerColumn * cols_);
}

Matrix DesignMatrix::Rows(Index first, Index count) const {
  if (count == 0) return Matrix::Zero(0, cols_);
  return whole_ ? Matrix(whole_->middleRows(first, count))
                : (*make_)(first, count);
}

void DesignMatrix::ForEachBlock(
    absl::FunctionRef<void(Index, const Matrix&)> visit) const {
  if (whole_) {
    visit(0, *whole_);
    return;
  }
  for (Index first = 0; first < rows_; first += BlockRows())
    visit(first, Rows(first, std::min(BlockRows(), rows_ - first)));
}

DesignMatrix DesignMatrix::Times(Matrix right) const {
  if (whole_) return DesignMatrix(Multiply(*whole_, right));
  const Index cols = right.cols();
  return {rows_, cols,
          [left = *this, right = std::move(right)](Index first, Index count) {
            return Multiply(left.Rows(first, count), right);
          }};
}

}  // namespace bezmap
