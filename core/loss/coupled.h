#ifndef BEZMAP_CORE_LOSS_COUPLED_H_
#define BEZMAP_CORE_LOSS_COUPLED_H_

#include <memory>
#include <vector>

#include "core/loss/loss.h"

namespace bezmap {

// The parts of a loss on rows that differ for a family that is_coupled. Vectors
// over the rows hold the predictors one after another.

// For several predictors. Sets all of the point but its gradient, from its
// predictors without intercepts. Returns the loss's derivative in them.
Vector FitIntercepts(const FoldedData& data, const Family& family,
                     const VectorView& combined, Iterate& point);

// Row k is how far intercept k falls as each of the rows' predictors rises.
Matrix PullsOnIntercepts(const FoldedData& data, const Family& family,
                         const Iterate& point);

// As Loss::HessianAt, for several predictors and for a family that ranks rows.
// They work from `data`, which must outlive them. Each is in a file of its
// name.
std::unique_ptr<Hessian> MakePredictorsHessian(const FoldedData& data,
                                               const Family& family,
                                               const Iterate& point,
                                               const std::vector<int>& chosen,
                                               double damping);
std::unique_ptr<Hessian> MakeRankedHessian(const FoldedData& data,
                                           const Family& family,
                                           const Iterate& point,
                                           const std::vector<int>& chosen,
                                           double damping);

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_COUPLED_H_
