#include "core/map/fit/refinement.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <queue>
#include <utility>

namespace bezmap {
namespace {

constexpr Index kStartingNodes = 30;
// A round's new nodes, empirical: more make fewer rounds and keep more workers
// busy, fewer are better placed.
constexpr Index kLeastNewNodes = 8;
constexpr double kMostGrowth = 0.4;
constexpr Index kMostLeap = 3;
// Halvings of each axis. Past this a cell is a jump, not a kink.
constexpr int kMaxHalvings = 30;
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

Mesh RefineAhead(const Mesh& mesh, std::vector<double> squares, double factor,
                 Index max_nodes) {
  // Where the solution is smooth, the error goes as the cube of a cell's width.
  const double kept = std::pow(2, -6.0 / mesh.dimension());
  const Index most = std::min(max_nodes, kMostLeap * std::ssize(mesh.nodes()));
  std::priority_queue<std::pair<double, int>> worst;
  double total = 0;
  const auto add = [&](int c, const Mesh::Cell& cell) {
    if (!cell.is_leaf()) return;
    total += squares[c];
    if (cell.depth < kMaxHalvings * mesh.dimension())
      worst.emplace(squares[c], c);
  };
  for (int c = 0; const Mesh::Cell& cell : mesh.cells()) add(c++, cell);
  const double goal = total / factor;
  Mesh refined = mesh;
  std::vector<int> accepted;
  while (total > goal && !worst.empty()) {
    const int cell = worst.top().second;
    worst.pop();
    if (!refined.cells()[cell].is_leaf()) continue;
    const int known = static_cast<int>(squares.size());
    refined.Refine(cell);
    if (std::ssize(refined.nodes()) > most) break;
    accepted.push_back(cell);
    for (int c = known; c < std::ssize(refined.cells()); ++c) {
      const int parent = refined.cells()[c].parent;
      squares.push_back(squares[parent] * kept / 2);
      if (parent < known) total -= squares[parent] / 2;
      add(c, refined.cells()[c]);
    }
  }
  refined = mesh;
  for (const int cell : accepted) refined.Refine(cell);
  return refined;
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
