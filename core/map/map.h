#ifndef BEZMAP_CORE_MAP_MAP_H_
#define BEZMAP_CORE_MAP_MAP_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/packed_matrix.h"
#include "core/bezier/simplex.h"
#include "core/map/channels.h"
#include "core/map/chart.h"
#include "core/map/coverage.h"
#include "core/map/mesh.h"
#include "core/map/objective_model.h"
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

  // The vertices, in ascending order, at which the map has the solved values.
  std::vector<int> solved_vertices;
  // Each objective is least at its own vertex. Empty, or minus infinity where
  // that is unknown.
  Vector least_objectives;

  // If set, the entries and the objectives are coded by it.
  std::shared_ptr<const ObjectiveModel> objective_model;
  // Answers are solved by the problem's StandIn, and the rest only starts that.
  bool exact = false;
  // If positive, the mantissas of the solutions' entries have only this many,
  // as in rounding.h. Those first columns of the control points are then in
  // `packed`, and `net` has only the others. Otherwise `packed` has no columns.
  int kept_bits = 0;
  PackedMatrix packed;

  bool uses_loss_model() const { return exact || channels.gradient; }
};

// How much of an answer is solved, where a map is exact.
enum class Reading { kAll, kWithoutFolds, kNone };

// The reading that suits thousands of answers, which only guide an eye or a
// search. A mesh in the plane is good enough for that as it is.
Reading SurveyReading(const Map& map, bool needs_folds);

// How many weights are worth a thread.
Index SliceRows(const Problem& problem);
Index SliceRows(const Map& map);

// cv_mean and cv_se, from the two entries of their channel.
CrossValidation DecodeValidation(const Map& map, const VectorView& entries);

// The functions below take weights that pass CheckWeight, one in each row.

// The cell of each weight.
std::vector<int> LocateWeights(const Map& map, const MatrixView& weights);

// The solutions in the solver's units, one in each row. Here and in
// ForEachSolution, an exact map solves nothing.
Matrix PredictSolutions(const Map& map, const MatrixView& weights);

// cv_mean and cv_se, however uncertain they are. The map must have them.
CrossValidation PredictValidation(const Map& map, const VectorView& weight);

// Calls visit(row, solution) for each weight, from several threads.
void ForEachSolution(const Map& map, const MatrixView& weights,
                     absl::FunctionRef<void(Index, const VectorView&)> visit);

// Calls visit(row, answer) for each weight, from several threads.
void ForEachAnswer(const Map& map, const MatrixView& weights,
                   absl::FunctionRef<void(Index, const Answer&)> visit,
                   Reading reading = Reading::kAll);

Answer AnswerAt(const Map& map, const VectorView& weight);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_MAP_H_
