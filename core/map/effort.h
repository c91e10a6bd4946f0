#ifndef BEZMAP_CORE_MAP_EFFORT_H_
#define BEZMAP_CORE_MAP_EFFORT_H_

#include "core/model/sample.h"

// How much a built-in problem's solver must do for a task that a Planner made.

namespace bezmap {

// The relative error that its solution may have, or 0 if it must be exact.
double AccuracyOf(const Task& task, double tolerance);

// If not, degrees of freedom may be left out where they are costly.
bool NeedsFreedom(const Task& task);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_EFFORT_H_
