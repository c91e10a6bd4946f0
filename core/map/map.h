#ifndef BEZMAP_CORE_MAP_MAP_H_
#define BEZMAP_CORE_MAP_MAP_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/bezier/simplex.h"
#include "core/map/channels.h"
#include "core/map/chart.h"
#include "core/map/coverage.h"
#include "core/map/mesh.h"
#include "core/penalty/regularizer.h"
#include "core/problem/answer.h"
#include "core/problem/problem.h"

namespace bezmap {

// An approximate solution at every weight. Shared as an immutable snapshot.
struct Map {
  std::shared_ptr<const Problem> problem;
  Chart chart;
  // With a mesh, `net` is quadratic and has a control point for each node.
  // Without, it is the one simplex of Chart::InOneSimplex.
  std::shared_ptr<const Mesh> mesh;
  BezierSimplex net;
  Channels channels;
  // For each cell, the estimated error of a solution there, as ErrorScale
  // defines it. Infinite where unknown.
  std::vector<double> cell_errors;
  Coverage coverage;
  // The cells, in ascending order, whose cv_mean and AICc are too uncertain to
  // show.
  std::vector<int> unvalidated_cells;
  // Any AICc below this is an artefact of interpolation.
  double least_aicc = -kInfinity;
};

// Turns the fitted entries of a solution into the solution. Not thread-safe.
class SolutionDecoder {
 public:
  // `problem` must outlive the decoder.
  SolutionDecoder(const Problem& problem, bool thresholded);

  // Works in place. True if the solution is known to be zero.
  bool Decode(const VectorView& weight, Eigen::Ref<Vector> entries);

  // The entries that decode to the sample's solution.
  void Encode(const Sample& sample, Eigen::Ref<Vector> entries);

  // The degrees of freedom that uncorrelated columns would have, at the last
  // weight that was not known to be null.
  double UncorrelatedDegreesOfFreedom(const VectorView& solution,
                                      double saturating_rows) const;

 private:
  double Step() const;

  const Problem& problem_;
  bool thresholded_;
  std::optional<Regularizer> regularizer_;
};

// InvalidArgument unless a built-in problem's sample is a minimum by its own
// gradient, to within this relative error, and has its penalties' values.
absl::Status CheckOptimality(const Problem& problem, const Sample& sample,
                             double accuracy);

// How many weights are worth a thread.
Index SliceRows(const Problem& problem);

// cv_mean and cv_se, from the two entries of their channel.
CrossValidation DecodeValidation(const Map& map, const VectorView& entries);

// The functions below take weights that pass CheckWeight, one in each row.

// The cell of each weight.
std::vector<int> LocateWeights(const Map& map, const MatrixView& weights);

// The solutions in the solver's units, one in each row.
Matrix PredictSolutions(const Map& map, const MatrixView& weights);

// cv_mean and cv_se, however uncertain they are. The map must have them.
CrossValidation PredictValidation(const Map& map, const VectorView& weight);

// Calls visit(row, solution) for each weight, from several threads.
void ForEachSolution(const Map& map, const MatrixView& weights,
                     absl::FunctionRef<void(Index, const VectorView&)> visit);

// Calls visit(row, answer) for each weight, from several threads.
void ForEachAnswer(const Map& map, const MatrixView& weights,
                   absl::FunctionRef<void(Index, const Answer&)> visit);

Answer AnswerAt(const Map& map, const VectorView& weight);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_MAP_H_
