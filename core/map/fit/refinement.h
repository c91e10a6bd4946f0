#ifndef BEZMAP_CORE_MAP_FIT_REFINEMENT_H_
#define BEZMAP_CORE_MAP_FIT_REFINEMENT_H_

#include <vector>

#include "core/map/mesh.h"

namespace bezmap {

// The mesh that a session starts from: cut evenly, as far as a few dozen nodes
// and `max_nodes` allow.
Mesh StartingMesh(int dimension, bool box, Index max_nodes);

// Refines the leaves with the greatest `priorities` (one for each cell), until
// they make up `share` of the total or the mesh has grown by a good fraction.
// The result has at most `max_nodes` nodes, and no new ones if none fit. A leaf
// with a negative priority is cut only to keep the mesh conforming.
Mesh RefineMesh(const Mesh& mesh, const std::vector<double>& priorities,
                double share, Index max_nodes);

// Refines, several times over if need be, until the sum of the `squares` of the
// cells' errors would be `factor` times smaller by a hopeful forecast. So few
// of these nodes are wasted, and one round does the work of several. At most
// `max_nodes`, and three times as many as before.
Mesh RefineAhead(const Mesh& mesh, std::vector<double> squares, double factor,
                 Index max_nodes);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_FIT_REFINEMENT_H_
