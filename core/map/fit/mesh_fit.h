#ifndef BEZMAP_CORE_MAP_FIT_MESH_FIT_H_
#define BEZMAP_CORE_MAP_FIT_MESH_FIT_H_

#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "core/base/matrix.h"
#include "core/base/packed_matrix.h"
#include "core/map/mesh.h"

namespace bezmap {

// A linear combination of the values at some nodes.
struct NodeCombination {
  // A fit has one for each sample, and a triangle's takes no allocation.
  static constexpr size_t kTriangleNodes = 6;
  using Nodes = absl::InlinedVector<int, kTriangleNodes>;

  Nodes nodes;
  absl::InlinedVector<double, kTriangleNodes> factors;

  // Applied to `values`, which has a row for each node.
  Vector Of(const Matrix& values) const;
  Vector Of(const PackedMatrix& values) const;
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

// The same in place. `values` begins with a row for each site and ends with one
// for each node, and must have room for both.
void FitNodeValues(const Mesh& mesh, const std::vector<NodeCombination>& sites,
                   PackedMatrix& values);

// Turns values at the nodes into the control points of the same quadratics.
void ToControlPoints(const Mesh& mesh, Matrix& values);
void ToControlPoints(const Mesh& mesh, PackedMatrix& values);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_FIT_MESH_FIT_H_
