#ifndef BEZMAP_CORE_PLAN_AUDIT_H_
#define BEZMAP_CORE_PLAN_AUDIT_H_

#include <vector>

#include "core/base/random.h"
#include "core/map/chart.h"
#include "core/map/mesh.h"
#include "core/problem/draws.h"
#include "core/problem/sample.h"

namespace bezmap {

// An audit measures a map's error on fresh weights, before they are fitted.

// At most `count` tasks from one draw. Errors are heavy-tailed, so weights are
// spread evenly over a mesh's cells and favour those with the greatest
// `squares`; each task's share undoes that. `mesh` may be null.
std::vector<Task> DesignAudit(const Problem& problem, const Chart& chart,
                              const Mesh* mesh,
                              const std::vector<double>& squares,
                              const Draw& draw, Index count, Random& random);

// An upper confidence bound on a mean, from its terms: the audit's squared
// errors times their shares.
double BoundMean(const std::vector<double>& terms);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_AUDIT_H_
