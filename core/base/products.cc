#include "core/base/products.h"

#include <algorithm>
#include <vector>

#include "core/base/kernels.h"
#include "core/base/linear.h"
#include "core/base/parallel.h"

namespace bezmap {
namespace {

constexpr Index kTileRows = 192;
constexpr Index kTileColumns = 256;
// Multiplications that are worth a thread.
constexpr Index kWorthAThread = 4'000'000;
// Each share of the rows has a sum of its own.
constexpr Index kMaxShares = 8;
constexpr Index kMaxSumValues = 4'000'000;

Index Pieces(Index size, Index most) { return (size + most - 1) / most; }

// The sum of add(first row, rows, sum) over runs of the rows. The tiles that
// `panels` tells apart are in columns of their own.
Matrix SumOverRuns(const MatrixView& a, Index height, Index width, Index panels,
                   absl::FunctionRef<void(Index, Index, Index, Matrix&)> add) {
  const Index runs = Pieces(a.rows(), kTileRows);
  const bool parallel = a.size() * width >= kWorthAThread;
  const Index most =
      std::clamp<Index>(kMaxSumValues / (1 + height * width), 2, kMaxShares);
  const Index shares = parallel ? Pieces(std::min(runs, most), panels) : 1;
  std::vector<Matrix> sums(shares, Matrix::Zero(height, width));
  ParallelFor(shares * panels, parallel ? 1 : std::max<Index>(panels, 1),
              [&](Index begin, Index end) {
                for (Index job = begin; job < end; ++job) {
                  const Index share = job % shares;
                  for (Index run = runs * share / shares;
                       run < runs * (share + 1) / shares; ++run) {
                    const Index row = run * kTileRows;
                    add(row, std::min(kTileRows, a.rows() - row), job / shares,
                        sums[share]);
                  }
                }
              });
  for (Index share = 1; share < shares; ++share) sums[0] += sums[share];
  return std::move(sums[0]);
}

}  // namespace

Matrix SumOverTiles(const MatrixView& a, Index height, Index width,
                    absl::FunctionRef<void(Tile, Eigen::Ref<Matrix>)> add) {
  return SumOverRuns(
      a, height, width, Pieces(width, kTileColumns),
      [&](Index row, Index rows, Index panel, Matrix& sum) {
        const Index column = panel * kTileColumns;
        const Index columns = std::min(kTileColumns, width - column);
        add({row, rows, column, columns}, sum.middleCols(column, columns));
      });
}

Matrix Multiply(const MatrixView& a, const MatrixView& b) {
  Matrix product(a.rows(), b.cols());
  // Only the tiles are wanted, and the sum of one row stays zero.
  SumOverTiles(
      a, 1, b.cols(), [&](Tile tile, const Eigen::Ref<Matrix>& /*sum*/) {
        SumRowsEach(
            b.middleCols(tile.column, tile.columns),
            a.middleRows(tile.row, tile.rows),
            product.block(tile.row, tile.column, tile.rows, tile.columns));
      });
  return product;
}

Matrix MultiplyTransposed(const MatrixView& a, const MatrixView& b) {
  return SumOverTiles(
      a, a.cols(), b.cols(), [&](Tile tile, Eigen::Ref<Matrix> sum) {
        std::vector<const double*> rows(tile.rows);
        for (Index k = 0; k < tile.rows; ++k)
          rows[k] = b.row(tile.row + k).data() + tile.column;
        Matrix basis(tile.rows, kernels::kBlock);
        Matrix part(std::min(kernels::kBlock, a.cols()), tile.columns);
        for (Index first = 0; first < a.cols(); first += kernels::kBlock) {
          const Index count = std::min(kernels::kBlock, a.cols() - first);
          basis.leftCols(count) = a.block(tile.row, first, tile.rows, count);
          kernels::CombineRows(basis.data(), count, rows.data(), tile.rows,
                               tile.columns, {part.data(), tile.columns});
          sum.middleRows(first, count) += part.topRows(count);
        }
      });
}

Matrix ColumnProducts(const MatrixView& a) {
  Matrix products = SumOverRuns(
      a, a.cols(), a.cols(), 1,
      [&](Index row, Index rows, Index /*panel*/, Matrix& sum) {
        AddOuterProducts(a.middleRows(row, rows), Vector::Ones(rows), sum);
      });
  MirrorLower(products);
  return products;
}

}  // namespace bezmap
