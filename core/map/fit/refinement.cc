#include "core/map/fit/refinement.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace bezmap {
namespace {

constexpr Index kStartingNodes = 30;
// A round's new nodes, empirical: more make fewer rounds and keep more workers
// busy, fewer are better placed.
constexpr Index kLeastNewNodes = 8;
constexpr double kMostGrowth = 0.4;
// Cuts that may overrun the budget before the search for one that fits ends.
constexpr int kMaxOverruns = 4;

}  // namespace

Mesh StartingMesh(int dimension, bool box, Index max_nodes) {
  const Index limit = std::min(max_nodes, dimension == 1 ? 9 : kStartingNodes);
  Mesh mesh(dimension, box);
  while (true) {
    Mesh finer = mesh;
    for (int c = 0; c < std::ssize(mesh.cells()); ++c) {
      if (finer.cells()[c].is_leaf()) finer.Refine(c);
    }
    if (std::ssize(finer.nodes()) > limit) return mesh;
    mesh = std::move(finer);
  }
}

Mesh RefineMesh(const Mesh& mesh, const std::vector<double>& priorities,
                double share, Index max_nodes) {
  std::vector<int> order;
  double wanted = 0;
  for (int c = 0; c < std::ssize(mesh.cells()); ++c) {
    const Mesh::Cell& cell = mesh.cells()[c];
    if (!cell.is_leaf() || priorities[c] < 0 ||
        cell.depth >= kMaxHalvings * mesh.dimension()) {
      continue;
    }
    order.push_back(c);
    wanted += share * priorities[c];
  }
  std::ranges::stable_sort(order, std::greater(),
                           [&](int c) { return priorities[c]; });
  const Index before = std::ssize(mesh.nodes());
  const auto most =
      static_cast<Index>(kMostGrowth * static_cast<double>(before));
  const Index least = mesh.dimension() == 1 ? 2 : kLeastNewNodes;
  Mesh refined = mesh;
  std::vector<int> accepted;
  int overruns = 0;
  for (const int cell : order) {
    const Index added = std::ssize(refined.nodes()) - before;
    if (added >= least && (wanted <= 0 || added >= most)) break;
    wanted -= priorities[cell];
    if (!refined.cells()[cell].is_leaf()) continue;
    refined.Refine(cell);
    if (std::ssize(refined.nodes()) <= max_nodes) {
      accepted.push_back(cell);
      continue;
    }
    refined = mesh;
    for (const int earlier : accepted) refined.Refine(earlier);
    if (++overruns == kMaxOverruns) break;
  }
  return refined;
}

}  // namespace bezmap
