#ifndef BEZMAP_CORE_SOLVER_WORKING_SET_H_
#define BEZMAP_CORE_SOLVER_WORKING_SET_H_

#include <vector>

#include "core/base/matrix.h"

namespace bezmap {

// The features that a solver should move, ascending: the nonzeros, the worst
// violators of the KKT conditions, and a margin of features that nearly violate
// them. `violation` is from Regularizer::KktViolation.
std::vector<int> ChooseWorkingSet(const Vector& violation);

}  // namespace bezmap

#endif  // BEZMAP_CORE_SOLVER_WORKING_SET_H_
