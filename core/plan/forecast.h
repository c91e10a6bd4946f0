#ifndef BEZMAP_CORE_PLAN_FORECAST_H_
#define BEZMAP_CORE_PLAN_FORECAST_H_

#include <vector>

#include "core/map/chart.h"
#include "core/map/mesh.h"
#include "core/problem/draws.h"

namespace bezmap {

// The errors that a mesh would have after cuts whose nodes are not yet solved.
// A forecast only chooses tasks. No reported error rests on one.

// Extends `squares`, the mean squared errors of the mesh's first cells, with a
// forecast for the cells that were cut from those.
std::vector<double> ForecastSquares(const Mesh& mesh,
                                    std::vector<double> squares);

// A draw's mean squared error on a mesh, in units of what is allowed.
struct DrawError {
  Draw draw;
  std::vector<double> parts;  // Each cell's; 0 unless it is a leaf.
};

struct Leap {
  Mesh mesh;
  bool suffices;  // By the forecast, every draw's error is then allowed.
};

// Refines, several times over if need be, until a forecast puts every draw's
// error within what is allowed, so that one round does the work of several. It
// ends sooner once it has `enough_nodes`, and never has more than `max_nodes`.
Leap RefineAhead(const Mesh& mesh, const Chart& chart,
                 const std::vector<DrawError>& errors, Index enough_nodes,
                 Index max_nodes);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_FORECAST_H_
