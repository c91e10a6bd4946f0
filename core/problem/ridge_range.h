#ifndef BEZMAP_CORE_PROBLEM_RIDGE_RANGE_H_
#define BEZMAP_CORE_PROBLEM_RIDGE_RANGE_H_

#include "core/data/folded_data.h"
#include "core/loss/loss.h"
#include "core/problem/problem.h"

namespace bezmap {

// Probes the loss on all rows for its RidgeRange. `null` is its evaluation at
// zero, where its typical curvature is `curvature`.
RidgeRange FindRidgeRange(const Loss& loss, const FoldedData& data,
                          const Iterate& null, double curvature);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_RIDGE_RANGE_H_
