#ifndef BEZMAP_PROTO_RELEASED_H_
#define BEZMAP_PROTO_RELEASED_H_

#include "bezmap/v1/map.pb.h"
#include "core/plan/plan.h"
#include "core/problem/problem.h"

namespace bezmap {

// Release 0.1.0 stored no chart, in map files or in stores, and worked out how
// to read a map from its problem. These give what it worked out. They must
// never change, nor call anything that may.

v1::Chart ReleasedChart(const Problem& problem);

// Fills in what a map of that release lacks, and leaves any other alone.
void UpgradeMap(const Problem& problem, v1::Map& map);

// Gives a plan of store format 1 or 2 the draws that it lacks.
void UpgradePlan(const Problem& problem, Plan& plan);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_RELEASED_H_
