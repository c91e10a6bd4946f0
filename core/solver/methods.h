#ifndef BEZMAP_CORE_SOLVER_METHODS_H_
#define BEZMAP_CORE_SOLVER_METHODS_H_

#include "core/data/folded_data.h"
#include "core/loss/family.h"
#include "core/loss/hessian.h"
#include "core/penalty/regularizer.h"
#include "core/solver/summary.h"

namespace bezmap {

// Every choice among the solver's methods. All reach the same minimum, so these
// decide only the time.

// Whether to work from cross-products, and not from the rows.
bool UsesCovariance(const FoldedData& data, const Family& family);
// For sparse features, the most entries with which SparseProducts are used
// instead of the rows. It may be 0.
Index MostSparseProducts(const FoldedData& data, const Family& family);

// Whether WideSolver gives a head start on this data, and at this weight.
bool UsesFloatSweeps(const FoldedData& data, const Family& family);
bool UsesFloatSweeps(const Regularizer& regularizer);

// More would save little, and take memory.
inline constexpr int kMostFoldsTogether = 12;

// How many folds advance together, on one thread.
Index FoldsPerBatch(const FoldedData& data, const Family& family);

// Whether to hold a Hessian of another form as a dense matrix.
bool StoresHessian(const Hessian& hessian);

// Whether the folds start from the Hessian on all rows.
bool FoldsReuseHessian(const FoldedData& data, Index size);

// Whether a quadratic model is first minimized by coordinate descent.
bool UsesCoordinateDescent(const Hessian& hessian,
                           const Regularizer& regularizer);

// Whether it is finished by the active-set method, at this many nonzeros.
bool ChoosesActiveSet(const Hessian& hessian, const Regularizer& regularizer,
                      Index support);

// What Newton's method would cost from there instead, in coordinate steps.
double NewtonCost(const Hessian& hessian, const Regularizer& regularizer,
                  Index support);

// These give kCholesky, kRowCholesky, kElimination or kConjugateGradients. For
// the trace, the last is only an estimate.
Method ChooseLinearSolver(const Hessian& hessian, const Curvature& curvature);
Method ChooseTraceMethod(const Hessian& hessian, const Curvature& curvature);

}  // namespace bezmap

#endif  // BEZMAP_CORE_SOLVER_METHODS_H_
