#ifndef BEZMAP_CORE_MAP_FIT_REFINEMENT_H_
#define BEZMAP_CORE_MAP_FIT_REFINEMENT_H_

#include <vector>

#include "core/map/mesh.h"

namespace bezmap {

// Halvings of each axis. Past this a cell is a jump, not a kink.
inline constexpr int kMaxHalvings = 30;

// The mesh that a session starts from: cut evenly, as far as a few dozen nodes
// and `max_nodes` allow.
Mesh StartingMesh(int dimension, bool box, Index max_nodes);

// Refines the leaves with the greatest `priorities` (one for each cell), until
// they make up `share` of the total or the mesh has grown by a good fraction.
// The result has at most `max_nodes` nodes, and no new ones if none fit. A leaf
// with a negative priority is cut only to keep the mesh conforming.
Mesh RefineMesh(const Mesh& mesh, const std::vector<double>& priorities,
                double share, Index max_nodes);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_FIT_REFINEMENT_H_
