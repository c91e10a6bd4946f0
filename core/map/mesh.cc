#include "core/map/mesh.h"

#include <algorithm>
#include <numeric>

#include "core/base/status.h"

namespace bezmap {

Mesh::Mesh(int dimension, bool box) : dimension_(dimension), box_(box) {
  // Each simplex walks from the origin along the axes, in one order of them.
  std::vector<int> axes(dimension);
  std::ranges::iota(axes, 0);
  std::vector<int> corners(size_t{1} << dimension, -1);
  for (bool more = true; more;
       more = box && std::ranges::next_permutation(axes).found) {
    Cell cell{.vertices = {}, .nodes = {}, .tag = dimension};
    Coordinates point = Coordinates::Zero(dimension);
    for (int i = 0, corner = 0; i <= dimension; ++i) {
      if (i > 0) {
        point[axes[i - 1]] = 1;
        corner += 1 << axes[i - 1];
      }
      if (corners[corner] < 0) {
        corners[corner] = static_cast<int>(nodes_.size());
        nodes_.push_back({.point = point});
      }
      cell.vertices[i] = corners[corner];
    }
    AddCell(cell);
  }
}

absl::StatusOr<Mesh> Mesh::FromCuts(int dimension, bool box,
                                    std::span<const int> cuts) {
  if (dimension < 1 || dimension > kMaxDimension) {
    return Invalid("a mesh cannot have ", dimension, " dimensions");
  }
  Mesh mesh(dimension, box);
  for (const int cell : cuts) {
    if (cell < 0 || cell >= std::ssize(mesh.cells_) ||
        !mesh.cells_[cell].is_leaf()) {
      return Invalid("the mesh has no leaf ", cell, " to cut");
    }
    mesh.Cut(cell);
  }
  return mesh;
}

int Mesh::NodeBetween(const Cell& cell, int i, int j) const {
  if (i > j) std::swap(i, j);
  return cell.nodes[i * dimension_ - i * (i - 1) / 2 + j];
}

int Mesh::Midpoint(int a, int b) {
  const auto [entry, added] = midpoints_.try_emplace(
      std::minmax(a, b), static_cast<int>(nodes_.size()));
  if (added) {
    nodes_.push_back(
        {.point = (nodes_[a].point + nodes_[b].point) / 2, .ends = {a, b}});
  }
  return entry->second;
}

void Mesh::AddCell(Cell cell) {
  int* node = cell.nodes.data();
  for (int i = 0; i <= dimension_; ++i) {
    *node++ = cell.vertices[i];
    for (int j = i + 1; j <= dimension_; ++j) {
      *node = Midpoint(cell.vertices[i], cell.vertices[j]);
      cells_around_.resize(nodes_.size());
      cells_around_[*node++].push_back(static_cast<int>(cells_.size()));
    }
  }
  cells_.push_back(cell);
}

void Mesh::Cut(int cell) {
  const Cell parent = cells_[cell];
  const int tag = parent.tag;
  const int middle = NodeBetween(parent, 0, tag);
  for (int i = 0; i <= dimension_; ++i) {
    const int known = static_cast<int>(nodes_.size());
    if (Midpoint(parent.vertices[i], middle) < known) continue;
    Node& node = nodes_.back();
    node.parent = cell;
    node.in_parent = Coordinates::Zero(dimension_ + 1);
    node.in_parent[0] = node.in_parent[tag] = 0.25;
    node.in_parent[i] += 0.5;
  }
  cuts_.push_back(cell);
  cells_[cell].first_child = static_cast<int>(cells_.size());
  Cell child{.vertices = parent.vertices,
             .nodes = {},
             .tag = tag > 1 ? tag - 1 : dimension_,
             .parent = cell,
             .depth = parent.depth + 1};
  child.vertices[tag] = middle;
  AddCell(child);
  std::copy_n(parent.vertices.begin() + 1, tag, child.vertices.begin());
  AddCell(child);
}

void Mesh::Refine(int cell) {
  const auto cut_at = [&](int c) {
    return NodeBetween(cells_[c], 0, cells_[c].tag);
  };
  const int middle = cut_at(cell);
  // Every leaf on the edge must be due for the same cut. Refining one that is
  // not adds its descendants to this list, so it is walked by position.
  for (size_t seen = 0; seen < cells_around_[middle].size();) {
    const int neighbour = cells_around_[middle][seen++];
    if (cells_[neighbour].is_leaf() && cut_at(neighbour) != middle) {
      Refine(neighbour);
    }
  }
  for (const int neighbour : std::vector(cells_around_[middle])) {
    if (cells_[neighbour].is_leaf()) Cut(neighbour);
  }
}

int Mesh::Locate(const VectorView& point,
                 Eigen::Ref<Vector> barycentric) const {
  // The root is the order in which the coordinates descend, by its rank.
  std::array<int, kMaxDimension> axes = {0, 1, 2, 3};
  int cell = 0;
  double previous = 1;
  double* const t = barycentric.data();
  for (int i = 0; i < dimension_; ++i) {
    int largest = i;
    for (int j = i + 1; box_ && j < dimension_; ++j) {
      if (point[axes[j]] > point[axes[largest]]) largest = j;
    }
    cell = cell * (dimension_ - i) + largest - i;
    for (int j = largest; j > i; --j) std::swap(axes[j], axes[j - 1]);
    t[i] = previous - point[axes[i]];
    previous = point[axes[i]];
  }
  t[dimension_] = previous;
  while (!cells_[cell].is_leaf()) {
    const int tag = cells_[cell].tag;
    const double first = t[0];
    const double last = t[tag];
    cell = cells_[cell].first_child;
    if (first >= last) {
      t[0] = first - last;
      t[tag] = 2 * last;
      continue;
    }
    ++cell;
    t[tag] = last - first;
    for (int i = 0; i < kMaxDimension && i < tag; ++i) t[i] = t[i + 1];
    t[tag] = 2 * first;
  }
  return cell;
}

}  // namespace bezmap
