#ifndef BEZMAP_CORE_PLAN_ERROR_ESTIMATE_H_
#define BEZMAP_CORE_PLAN_ERROR_ESTIMATE_H_

#include <vector>

#include "core/map/fit/fit.h"
#include "core/plan/error_scale.h"
#include "core/problem/draws.h"

namespace bezmap {

// What a fit's own evidence says of an error. It can miss what lies between the
// samples, so it steers refinement but proves nothing.
struct ErrorEstimate {
  // These have an entry for each cell. The mean squared error in it:
  std::vector<double> squares;
  // That, as much as it counts in the map's error:
  std::vector<double> counted;
  // That, times its probability, for a leaf:
  std::vector<double> parts;
  double total = 0;
};

// A fit's cells, as one draw meets them.
class DrawOnMap {
 public:
  // `probes` is a large pool from the draw. `fit` must outlive this.
  DrawOnMap(const MapFit& fit, const Pool& probes);

  bool Reaches(size_t cell) const { return masses_[cell] > 0; }

  // Whether all of a mesh's cell is, though its cv_mean has this error.
  bool IsOverfit(const ErrorScale& scale, size_t cell, double error) const;

  // On a mesh, a cell is judged by how well its parent predicted its new nodes,
  // and by how far the samples in it are missed.
  ErrorEstimate Estimate(const ErrorScale& scale, Quantity quantity) const;

 private:
  void FindMasses(const Pool& probes);
  double MeanHeldOutSquare(const ErrorScale& scale) const;
  std::vector<const Miss*> NodesOnFace(size_t cell) const;
  // The mean over the cell's new nodes on the draw's face, where it is defined.
  double MeanSurplus(const Mesh::Cell& cell,
                     const std::vector<double>& surpluses) const;
  std::vector<double> CellSquares(const ErrorScale& scale,
                                  Quantity quantity) const;

  const MapFit& fit_;
  const Mesh* mesh_;
  Draw draw_;
  std::vector<bool> on_face_;   // For each node.
  std::vector<double> masses_;  // Each cell's probability.
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_ERROR_ESTIMATE_H_
