#include "core/plan/error_estimate.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace bezmap {
namespace {

// Part of a probe for each cell that the draw can reach, so that chance leaves
// none with no probability.
constexpr double kImagined = 0.5;
// Empirical: a child's mean squared error, as a share of the squares by which
// its parent missed its new nodes.
constexpr double kChildShare = 0.25;
// Empirical: the least share of its parent's squares that a child keeps. Its
// few new nodes may all have been predicted well by chance.
constexpr double kInheritedShare = 0.06;

// A valley may run between a cell's nodes, several times as deep as its error.
double DoubtOf(double error) { return std::max(kMapDoubt, 3 * error); }

}  // namespace

DrawOnMap::DrawOnMap(const MapFit& fit, const Pool& probes)
    : fit_(fit),
      mesh_(fit.map.mesh.get()),
      draw_(probes.draw),
      masses_{probes.share * static_cast<double>(probes.weights.rows())} {
  if (mesh_ == nullptr) return;
  for (const Miss& node : fit.node_misses)
    on_face_.push_back(draw_.Reaches(node.weight));
  FindMasses(probes);
}

// A cell shares its probability between its children as the probes do.
void DrawOnMap::FindMasses(const Pool& probes) {
  const std::vector<Mesh::Cell>& cells = mesh_->cells();
  std::vector<double> counts(cells.size());
  for (const int cell : LocateWeights(fit_.map, probes.weights)) ++counts[cell];
  for (Index c = std::ssize(cells) - 1; c >= 0; --c) {
    if (cells[c].parent >= 0) counts[cells[c].parent] += counts[c];
  }
  std::vector<bool> in_range;
  in_range.reserve(on_face_.size());
  for (const Miss& node : fit_.node_misses)
    in_range.push_back(!draw_.tuning ||
                       !IsBelowTuningRange(*fit_.map.problem, node.weight));
  for (size_t c = 0; c < cells.size(); ++c) {
    Index touching = 0;
    bool reached = counts[c] > 0;
    for (const int vertex :
         std::span(cells[c].vertices).first(mesh_->dimension() + 1)) {
      touching += on_face_[vertex] ? 1 : 0;
      reached = reached || (on_face_[vertex] && in_range[vertex]);
    }
    if (reached && touching + draw_.codimension() > mesh_->dimension())
      counts[c] += kImagined;
  }
  masses_.assign(cells.size(), 0);
  for (size_t c = 0; c < cells.size(); ++c) {
    const int parent = cells[c].parent;
    if (parent < 0) {
      masses_[c] = counts[c] * probes.share;
    } else if (counts[c] > 0) {
      const int first = cells[parent].first_child;
      masses_[c] =
          masses_[parent] * counts[c] / (counts[first] + counts[first + 1]);
    }
  }
}

std::vector<const Miss*> DrawOnMap::NodesOnFace(size_t cell) const {
  std::vector<const Miss*> nodes;
  for (const int node :
       std::span(mesh_->cells()[cell].nodes).first(mesh_->nodes_per_cell())) {
    if (on_face_[node]) nodes.push_back(&fit_.node_misses[node]);
  }
  return nodes;
}

bool DrawOnMap::IsOverfit(const ErrorScale& scale, size_t cell,
                          double error) const {
  return std::ranges::all_of(NodesOnFace(cell), [&](const Miss* node) {
    return scale.IsOverfit(*node, DoubtOf(error));
  });
}

// A child's new nodes are on the edges from its newest vertex.
double DrawOnMap::MeanSurplus(const Mesh::Cell& cell,
                              const std::vector<double>& surpluses) const {
  const int newest = cell.parent < 0 ? -1 : mesh_->cells()[cell.parent].tag;
  double sum = 0;
  int count = 0;
  for (int i = 0; i <= mesh_->dimension(); ++i) {
    for (int j = i + 1; j <= mesh_->dimension(); ++j) {
      const int node = mesh_->NodeBetween(cell, i, j);
      if (!on_face_[node] || std::isnan(surpluses[node]) ||
          (newest >= 0 && i != newest && j != newest))
        continue;
      sum += surpluses[node];
      ++count;
    }
  }
  return count > 0 ? sum / count : kUndefined;
}

std::vector<double> DrawOnMap::CellSquares(const ErrorScale& scale,
                                           Quantity quantity) const {
  std::vector<double> surpluses;
  surpluses.reserve(on_face_.size());
  for (const Miss& node : fit_.node_misses)
    surpluses.push_back(scale.SquaredError(node, quantity));
  // On a line, one cut does what two do elsewhere.
  const double inherited = std::pow(
      kInheritedShare, mesh_->dimension() == 1 + draw_.codimension() ? 2 : 1);
  std::vector<double> squares;
  for (const Mesh::Cell& cell : mesh_->cells()) {
    const double before = cell.parent < 0 ? 0 : squares[cell.parent];
    const double surplus = MeanSurplus(cell, surpluses);
    // A cut that measures nothing new leaves the error as it was.
    squares.push_back(std::isnan(surplus) ? before
                                          : std::max(kChildShare * surplus,
                                                     inherited * before));
  }
  // The cell's own estimate counts as one more sample.
  std::vector<double> sums = squares;
  std::vector<int> counts(sums.size(), 1);
  for (const Miss& miss : fit_.sample_misses) {
    const double square = scale.SquaredError(miss, quantity);
    if (std::isnan(square) || !draw_.Reaches(miss.weight)) continue;
    const int cell = LocateWeights(fit_.map, miss.weight.transpose())[0];
    sums[cell] += square;
    ++counts[cell];
  }
  for (size_t c = 0; c < sums.size(); ++c) {
    squares[c] = Reaches(c) || draw_.codimension() == 0
                     ? std::max(squares[c], sums[c] / counts[c])
                     : 0;
  }
  return squares;
}

double DrawOnMap::MeanHeldOutSquare(const ErrorScale& scale) const {
  if (std::isinf(fit_.held_out_square)) return kInfinity;
  double sum = 0;
  for (const Miss& miss : fit_.sample_misses) {
    if (!std::isnan(miss.square))
      sum += scale.SquaredError(miss, Quantity::kSolution);
  }
  return sum / static_cast<double>(fit_.sample_misses.size());
}

ErrorEstimate DrawOnMap::Estimate(const ErrorScale& scale,
                                  Quantity quantity) const {
  if (mesh_ == nullptr) {
    // Only its changes matter, since an audit calibrates it in every round.
    const double square = quantity == Quantity::kValidation
                              ? std::pow(kValidationTolerance, 2)
                              : MeanHeldOutSquare(scale);
    return {{square}, {square}, {square * masses_[0]}, square * masses_[0]};
  }
  ErrorEstimate estimate{CellSquares(scale, quantity)};
  estimate.parts = estimate.counted = std::vector<double>(masses_.size());
  for (size_t c = 0; c < masses_.size(); ++c) {
    if (!Reaches(c)) continue;
    const double square = estimate.squares[c];
    const double doubt =
        DoubtOf(quantity == Quantity::kValidation ? std::sqrt(square) : 0);
    const std::vector<const Miss*> nodes = NodesOnFace(c);
    for (const Miss* node : nodes)
      estimate.counted[c] += square * scale.Weight(*node, doubt) /
                             static_cast<double>(nodes.size());
    if (mesh_->cells()[c].is_leaf())
      estimate.total += estimate.parts[c] = masses_[c] * estimate.counted[c];
  }
  return estimate;
}

}  // namespace bezmap
