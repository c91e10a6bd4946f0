#ifndef BEZMAP_CORE_PROBLEM_RIDGE_RANGE_H_
#define BEZMAP_CORE_PROBLEM_RIDGE_RANGE_H_

#include "core/problem/problem.h"
#include "core/solver/solver.h"

namespace bezmap {

// Probes the solver's loss on all of its `rows` for its RidgeRange.
RidgeRange FindRidgeRange(const Solver& solver, Index rows);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_RIDGE_RANGE_H_
