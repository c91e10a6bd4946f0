#ifndef BEZMAP_CORE_LOSS_ROW_BLOCKS_H_
#define BEZMAP_CORE_LOSS_ROW_BLOCKS_H_

#include "core/base/matrix.h"
#include "core/loss/family.h"

namespace bezmap {

// The Hessian W of a loss in several predictors, where it is a sum over rows.
// A row's block is diag(d). A softmax ignores a shift of all the predictors, so
// there it is diag(d) - d d' / sum(d), for d the weighted probabilities.
//
// Vectors over the rows hold the predictors one after another.
class RowBlocks {
 public:
  // `damping` times a row's share is added to its d.
  RowBlocks(const Family& family, const Vector& shares,
            const Vector& predictors, double damping = 0);

  Index predictors() const { return curvatures_.rows(); }
  // Of a row's block.
  Index rank() const { return predictors() - (shifts() ? 1 : 0); }

  // W times a change of the predictors.
  Vector Times(const VectorView& change) const;

  // A row's block is a sum of weighted squares: of the difference between each
  // two predictors under a softmax, and otherwise of each predictor.
  bool shifts() const { return inverse_sums_.size() > 0; }
  Vector WeightsOfPair(Index k, Index l) const;
  // Row k is d for predictor k.
  const Matrix& curvatures() const { return curvatures_; }

  // Row a of an R with R' R = the block, for each row: entry (k, i) multiplies
  // predictor k of row i. It is zero for k < a.
  Matrix RootRow(Index a) const;

  // The sum of the rows' blocks, which is the Hessian in the intercepts.
  const Matrix& total() const { return total_; }
  // Solves total() x = right. Under a softmax, x sums to zero.
  Vector SolveForIntercepts(const Vector& right) const;

 private:
  Matrix curvatures_;
  Vector inverse_sums_;
  Matrix total_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_ROW_BLOCKS_H_
