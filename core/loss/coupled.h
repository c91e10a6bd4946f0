#ifndef BEZMAP_CORE_LOSS_COUPLED_H_
#define BEZMAP_CORE_LOSS_COUPLED_H_

#include <memory>
#include <vector>

#include "core/loss/loss.h"

namespace bezmap {

// The parts of a loss on rows that differ for a family that is_coupled. Vectors
// over the rows hold the predictors one after another.

// Sets all of the point but its gradient, from its predictors without
// intercepts or offsets. Returns the loss's derivative in the predictors.
Vector FitCoupledIntercepts(const FoldedData& data, const Family& family,
                            const VectorView& combined, Iterate& point);

// Row k is how far intercept k falls as each of the rows' predictors rises.
Matrix PullsOnIntercepts(const FoldedData& data, const Family& family,
                         const Iterate& point);

// As Loss::HessianAt. It works from `data`, which must outlive it, and is in
// coupled_hessian.cc.
std::unique_ptr<Hessian> MakeCoupledHessian(const FoldedData& data,
                                            const Family& family,
                                            const Iterate& point,
                                            const std::vector<int>& chosen,
                                            double damping);

// The vector that is 1 for predictor k of every row, and 0 for the others.
inline Vector InterceptDirection(Index k, Index count, Index rows) {
  Vector direction = Vector::Zero(count * rows);
  direction.segment(k * rows, rows).setOnes();
  return direction;
}

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_COUPLED_H_
