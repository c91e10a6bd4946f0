#ifndef BEZMAP_CORE_MAP_FIT_MESH_FIT_H_
#define BEZMAP_CORE_MAP_FIT_MESH_FIT_H_

#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/matrix.h"
#include "core/map/mesh.h"

namespace bezmap {

// A linear combination of the values at some nodes.
struct NodeCombination {
  std::vector<int> nodes;
  std::vector<double> factors;

  // Applied to the first `width` columns of `values`, which has a row per node.
  Vector Of(const Matrix& values, Index width) const;
};

// The leaf that holds a point of the chart, and the piecewise quadratic's value
// at that point.
std::pair<int, NodeCombination> ValueAt(const Mesh& mesh,
                                        const VectorView& point);

// The value that the mesh had at `node` before that node was added. Empty for
// a corner of the chart.
NodeCombination CoarserValue(const Mesh& mesh, int node);

// Sets the values at the nodes that minimize sum_i ||sites[i] - observed_i||^2.
// A node that is not itself a site, and has few near it, also leans on its
// CoarserValue, so the fit is always determined.
void FitNodeValues(const Mesh& mesh, const std::vector<NodeCombination>& sites,
                   const MatrixView& observed, Eigen::Ref<Matrix> values);

// The same, where observed(begin, count) gives some rows, `batch` at a time.
void FitNodeValues(const Mesh& mesh, const std::vector<NodeCombination>& sites,
                   Index batch,
                   absl::FunctionRef<Matrix(Index, Index)> observed,
                   Eigen::Ref<Matrix> values);

// Turns values at the nodes into the control points of the same quadratics.
void ToControlPoints(const Mesh& mesh, Matrix& values);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_FIT_MESH_FIT_H_
