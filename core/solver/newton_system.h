#ifndef BEZMAP_CORE_SOLVER_NEWTON_SYSTEM_H_
#define BEZMAP_CORE_SOLVER_NEWTON_SYSTEM_H_

#include <optional>
#include <vector>

#include "core/loss/hessian.h"
#include "core/penalty/curvature.h"
#include "core/solver/summary.h"

namespace bezmap {

// Solves (H + D) x = right in the directions of the penalties' curvature D,
// where `right` is given on its support. An iterative solve stops at a residual
// of `tolerance`. Empty if rounding has made the system indefinite.
std::optional<Vector> SolveNewtonSystem(Hessian& hessian,
                                        const Curvature& curvature,
                                        const Vector& right, double tolerance,
                                        SolveSummary& summary);

// trace(inverse(H + D) H) in those directions (Vaiter et al. 2017, "The degrees
// of freedom of partly smooth regularizers"). `features` number the Hessian's
// entries within the whole problem, and ascend.
double DegreesOfFreedom(Hessian& hessian, const Curvature& curvature,
                        const std::vector<int>& features);

}  // namespace bezmap

#endif  // BEZMAP_CORE_SOLVER_NEWTON_SYSTEM_H_
