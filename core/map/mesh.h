#ifndef BEZMAP_CORE_MAP_MESH_H_
#define BEZMAP_CORE_MAP_MESH_H_

#include <array>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"

namespace bezmap {

// A conforming mesh of simplices on a chart, refined by newest-vertex bisection
// (Maubach 1995, "Local bisection refinement for n-simplicial grids generated
// by reflection"). It has a node at each vertex and in the middle of each edge,
// which is where a quadratic has its control points. Cells and nodes are
// numbered in order of creation, and keep their numbers.
class Mesh {
 public:
  static constexpr int kMaxDimension = 4;
  static constexpr int kMaxVertices = kMaxDimension + 1;
  static constexpr int kMaxCellNodes = kMaxVertices * (kMaxVertices + 1) / 2;
  using Coordinates = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kMaxVertices>;

  struct Cell {
    std::array<int, kMaxVertices> vertices;
    // For each pair of vertices i <= j, in the order of the quadratic basis.
    std::array<int, kMaxCellNodes> nodes;
    int tag;  // The next cut is on the edge from vertex 0 to this vertex.
    int parent = -1;
    int depth = 0;
    int first_child = -1;  // The second child follows it.

    bool is_leaf() const { return first_child < 0; }
  };

  struct Node {
    Coordinates point;
    // The ends of the edge that it halves, or -1 for a corner of the chart.
    std::array<int, 2> ends = {-1, -1};
    // The cell whose cut made it, or -1, and its barycentric coordinates there.
    int parent = -1;
    Coordinates in_parent;
  };

  // The box [0, 1]^dimension cut into dimension! simplices or, without `box`,
  // only the one in which the coordinates descend.
  Mesh(int dimension, bool box);

  // The mesh whose cuts() are these. InvalidArgument if one is not a leaf.
  static absl::StatusOr<Mesh> FromCuts(int dimension, bool box,
                                       std::span<const int> cuts);

  int dimension() const { return dimension_; }
  int nodes_per_cell() const { return (dimension_ + 1) * (dimension_ + 2) / 2; }
  const std::vector<Cell>& cells() const { return cells_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  // Every cell that was cut in two, in order.
  const std::vector<int>& cuts() const { return cuts_; }

  // The node between two of a cell's vertices; the vertex itself if i == j.
  int NodeBetween(const Cell& cell, int i, int j) const;

  // Cuts a leaf, and as many neighbours as it takes to stay conforming.
  void Refine(int cell);

  // The leaf that holds `point`, and the point's barycentric coordinates in it.
  int Locate(const VectorView& point, Eigen::Ref<Vector> barycentric) const;

 private:
  void AddCell(Cell cell);
  int Midpoint(int a, int b);
  void Cut(int cell);

  int dimension_;
  bool box_;
  std::vector<Cell> cells_;
  std::vector<Node> nodes_;
  std::vector<int> cuts_;
  std::map<std::pair<int, int>, int> midpoints_;
  // For each node, the cells that have it in the middle of an edge.
  std::vector<std::vector<int>> cells_around_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_MESH_H_
