#ifndef BEZMAP_CORE_BASE_PRODUCTS_H_
#define BEZMAP_CORE_BASE_PRODUCTS_H_

#include "absl/functional/function_ref.h"
#include "core/base/matrix.h"

// Products of tall or wide matrices, in tiles that fit the cache, on all cores.
// Results do not depend on the number of cores.

namespace bezmap {

struct Tile {
  Index row;
  Index rows;
  Index column;
  Index columns;

  MatrixView Of(const MatrixView& matrix) const {
    return matrix.block(row, column, rows, columns);
  }
};

// A height x width sum over the rows of `a`. For each tile of those rows and
// the sum's columns, add(tile, part) must add to `part`, which has its columns.
Matrix SumOverTiles(const MatrixView& a, Index height, Index width,
                    absl::FunctionRef<void(Tile, Eigen::Ref<Matrix>)> add);

// a * b.
Matrix Multiply(const MatrixView& a, const MatrixView& b);

// a' * b.
Matrix MultiplyTransposed(const MatrixView& a, const MatrixView& b);

// a' * a.
Matrix ColumnProducts(const MatrixView& a);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_PRODUCTS_H_
