#ifndef BEZMAP_CORE_PLAN_AUDIT_H_
#define BEZMAP_CORE_PLAN_AUDIT_H_

#include <vector>

#include "core/base/random.h"
#include "core/map/map.h"
#include "core/problem/draws.h"
#include "core/problem/sample.h"

// An audit measures a map's error on fresh weights, before they are fitted.

namespace bezmap {

// At most `count` tasks from one draw. Errors are heavy-tailed, so weights are
// spread evenly over the cells and favour those that look worst; each task's
// share undoes that. `map` is null if there is none yet.
std::vector<Task> DesignAudit(const Problem& problem, const Map* map, Draw draw,
                              Index count, Random& random);

// An upper confidence bound on the mean squared error of `map` under one draw,
// with outputs multiplied by `importance`. `samples` are an audit's, and `map`
// must not have been fitted to them.
double BoundSquaredError(const Map& map, const Vector& importance, Draw draw,
                         const Samples& samples);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_AUDIT_H_
