#include "core/plan/forecast.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <queue>
#include <span>
#include <utility>

#include "core/map/fit/refinement.h"

namespace bezmap {
namespace {

// The error is forecast to go as this power of a cell's width. It is 3 for a
// quadratic on small cells, but 3/2 across a kink, and the cells that are cut
// are those that are not yet small.
constexpr double kOrder = 2;

// The share of a mean squared error that a cut leaves, where it takes `axes`
// cuts to halve the width.
double ShareAfterCut(Index axes) {
  return std::exp2(-2 * kOrder / static_cast<double>(axes));
}

// What one draw's error would be, as a mesh is cut further.
class Forecast {
 public:
  // `error` and `chart` must outlive it.
  Forecast(const DrawError& error, const Chart& chart, const Mesh& mesh)
      : draw_(error.draw), chart_(chart) {
    for (const double part : error.parts) Add(mesh, part);
  }

  double total() const { return total_; }

  // The leaf with the greatest part, of those that may be cut.
  std::optional<int> WorstLeaf(const Mesh& mesh) {
    while (!worst_.empty() && !mesh.cells()[worst_.top().second].is_leaf())
      worst_.pop();
    if (worst_.empty()) return std::nullopt;
    return worst_.top().second;
  }

  // Takes in the cuts that it has not seen.
  void Follow(const Mesh& mesh) {
    const double share = ShareAfterCut(mesh.dimension() - draw_.codimension());
    while (parts_.size() < mesh.cells().size()) {
      const auto children = std::span(mesh.cells()).subspan(parts_.size(), 2);
      const double before = parts_[children[0].parent];
      const bool first = LiesOnFace(mesh, children[0]);
      const bool second = LiesOnFace(mesh, children[1]);
      // A cut that misses the draw's face leaves its error as it was.
      const double part = first && second ? before * share / 2 : before;
      total_ -= before;
      Add(mesh, first ? part : 0);
      Add(mesh, second ? part : 0);
    }
  }

 private:
  // For the next cell.
  void Add(const Mesh& mesh, double part) {
    const auto cell = static_cast<int>(parts_.size());
    parts_.push_back(part);
    total_ += part;
    if (part > 0 && mesh.cells()[cell].depth < kMaxHalvings * mesh.dimension())
      worst_.emplace(part, cell);
  }

  // Whether it has enough vertices there to hold a piece of the face.
  bool LiesOnFace(const Mesh& mesh, const Mesh::Cell& cell) const {
    const auto is_on_face = [&](int vertex) {
      return draw_.Reaches(chart_.WeightOf(mesh.nodes()[vertex].point));
    };
    return std::ranges::count_if(
               std::span(cell.vertices).first(mesh.dimension() + 1),
               is_on_face) > mesh.dimension() - draw_.codimension();
  }

  const Draw& draw_;
  const Chart& chart_;
  std::vector<double> parts_;  // For each cell.
  double total_ = 0;           // Of the leaves.
  std::priority_queue<std::pair<double, int>> worst_;
};

}  // namespace

std::vector<double> ForecastSquares(const Mesh& mesh,
                                    std::vector<double> squares) {
  const double share = ShareAfterCut(mesh.dimension());
  for (size_t c = squares.size(); c < mesh.cells().size(); ++c)
    squares.push_back(share * squares[mesh.cells()[c].parent]);
  return squares;
}

Leap RefineAhead(const Mesh& mesh, const Chart& chart,
                 const std::vector<DrawError>& errors, Index enough_nodes,
                 Index max_nodes) {
  std::vector<Forecast> forecasts;
  forecasts.reserve(errors.size());
  for (const DrawError& error : errors)
    forecasts.emplace_back(error, chart, mesh);
  // It is one cut ahead, to see whether that fits.
  Mesh trial = mesh;
  Leap leap{mesh, false};
  while (true) {
    Forecast& worst =
        *std::ranges::max_element(forecasts, {}, &Forecast::total);
    leap.suffices = worst.total() <= 1;
    const std::optional<int> cell = worst.WorstLeaf(trial);
    if (leap.suffices || !cell || std::ssize(trial.nodes()) >= enough_nodes)
      return leap;
    trial.Refine(*cell);
    if (std::ssize(trial.nodes()) > max_nodes) return leap;
    leap.mesh.Refine(*cell);
    for (Forecast& forecast : forecasts) forecast.Follow(trial);
  }
}

}  // namespace bezmap
