#ifndef BEZMAP_CORE_BEZIER_DESIGN_MATRIX_H_
#define BEZMAP_CORE_BEZIER_DESIGN_MATRIX_H_

#include <functional>
#include <memory>

#include "absl/functional/function_ref.h"
#include "core/base/matrix.h"

namespace bezmap {

// A tall matrix that is computed a block of rows at a time, whenever it is
// read, so that its memory does not grow with its rows. One that fits in a
// block is computed once. Copies are cheap.
class DesignMatrix {
 public:
  // Gives `count` rows from `first`, and the same each time.
  using MakeRows = std::function<Matrix(Index first, Index count)>;

  DesignMatrix(Index rows, Index cols, MakeRows make);
  // One block, of any size.
  explicit DesignMatrix(Matrix whole);

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }

  Matrix Rows(Index first, Index count) const;

  // In order. The blocks depend on the shape alone.
  void ForEachBlock(
      absl::FunctionRef<void(Index first, const Matrix& block)> visit) const;

  // This times `right`.
  DesignMatrix Times(Matrix right) const;

 private:
  Index BlockRows() const;

  Index rows_;
  Index cols_;
  // One of these is null.
  std::shared_ptr<const MakeRows> make_;
  std::shared_ptr<const Matrix> whole_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_BEZIER_DESIGN_MATRIX_H_
