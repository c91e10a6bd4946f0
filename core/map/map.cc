#include "core/map/map.h"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/map/coder.h"
#include "core/map/error_field.h"
#include "core/problem/stand_in.h"

namespace bezmap {
namespace {

// Barycentric coordinates for the map's basis; returns the cell.
int Locate(const Map& map, const VectorView& weight,
           Eigen::Ref<Vector> barycentric) {
  if (!map.mesh) {
    map.chart.InOneSimplex(weight, barycentric);
    return 0;
  }
  Mesh::Coordinates point(map.chart.dimension());
  map.chart.PointOf(weight, point);
  return map.mesh->Locate(point, barycentric);
}

// Writes the packed columns' values at a point of a cell with these nodes.
// `patch` is scratch space, with a row for each node.
void InterpolatePacked(const BernsteinBasis& basis, const PackedMatrix& packed,
                       const int* nodes, const MatrixView& point, Matrix& patch,
                       Eigen::Ref<Matrix> values) {
  for (Index k = 0; k < patch.rows(); ++k)
    packed.Read(nodes[k], 0, patch.row(k));
  EvaluatePatches(basis, patch, point, {}, values);
}

// Calls visit(row, cell, values) for rows [begin, end), on this thread.
// `packed` and then `channels` are some columns of the map's control points.
template <typename Visit>
void Interpolate(const Map& map, const PackedMatrix& packed,
                 const MatrixView& channels, const MatrixView& weights,
                 Index begin, Index end, Visit visit) {
  const Index width = packed.cols() + channels.cols();
  // As many rows as keep their values in the cache.
  const Index batch =
      std::min(std::clamp<Index>(16384 / width, 8, 512), end - begin);
  Matrix points(batch, weights.cols());
  Matrix values(batch, width);
  Matrix patch(map.net.basis.size(), packed.cols());
  std::vector<int> cells(batch);
  std::vector<const int*> nets(map.mesh ? batch : 0);
  for (Index start = begin; start < end; start += batch) {
    const Index count = std::min(batch, end - start);
    for (Index i = 0; i < count; ++i) {
      cells[i] = Locate(map, weights.row(start + i), points.row(i));
      if (map.mesh) nets[i] = map.mesh->cells()[cells[i]].nodes.data();
    }
    EvaluatePatches(map.net.basis, channels, points.topRows(count), nets,
                    values.topRightCorner(count, channels.cols()));
    for (Index i = 0; i < count; ++i) {
      if (packed.cols() > 0)
        InterpolatePacked(map.net.basis, packed, nets[i],
                          points.middleRows(i, 1), patch,
                          values.block(i, 0, 1, packed.cols()));
      visit(start + i, cells[i], Eigen::Ref<Vector>(values.row(i)));
    }
  }
}

bool IsSolvedVertex(const Map& map, const VectorView& weight) {
  return std::ranges::any_of(map.solved_vertices, [&](int m) {
    return weight[m] > 0 && (weight.array() != 0).count() == 1;
  });
}

// Replaces an answer whose weight is set by a solve, unless that fails.
bool SolveAnswer(const Map& map, Vector values, bool with_folds, Coder& coder,
                 Answer& answer) {
  const Problem& problem = *map.problem;
  coder.Decode(answer.weight, values);
  const absl::StatusOr<Sample> sample = problem.stand_in->Solve(
      {.weight = answer.weight, .cross_validate = with_folds},
      values.head(problem.outputs()));
  if (sample.ok()) answer = AnswerOf(problem, *sample);
  return sample.ok();
}

// Fills in an answer whose weight is set, from the interpolated channels.
void DecodeAnswer(const Map& map, int cell, Eigen::Ref<Vector> values,
                  Coder& coder, Answer& answer) {
  const Problem& problem = *map.problem;
  const ChannelLayout at(problem, map.channels);
  const Coder::Outcome outcome = coder.Decode(answer.weight, values);
  const bool null = outcome == Coder::Outcome::kKnownNull;
  answer.solution = values.head(problem.outputs());
  answer.exact = IsSolvedVertex(map, answer.weight);
  answer.far = !null && map.coverage.IsFar(answer.weight, answer.solution);
  answer.error = map.channels.error ? ErrorOfField(values.tail(kErrorColumns),
                                                   map.net.basis.degree())
                                    : map.cell_errors[cell];
  if (null || answer.exact) answer.error = 0;
  if (answer.far || outcome == Coder::Outcome::kFailed)
    answer.error = kInfinity;

  answer.intercepts =
      values.segment(at.intercept, at.objectives - at.intercept);
  if (map.channels.objectives) {
    answer.objectives = values.segment(at.objectives, problem.objectives());
    if (map.least_objectives.size() > 0)
      answer.objectives = answer.objectives.cwiseMax(map.least_objectives);
    for (Index m = 1; const PenaltyTerm& term : problem.penalties.terms) {
      answer.objectives[m++] =
          TermValue(problem.penalties, term, answer.solution);
    }
  }
  double freedom = kUndefined;
  if (map.channels.freedom) {
    freedom = null
                  ? 0
                  : std::clamp(
                        values[at.freedom] *
                            coder.UncorrelatedDegreesOfFreedom(answer.solution),
                        0.0, static_cast<double>(problem.outputs()));
  }
  if (problem.data && answer.objectives[0] <= problem.data->least_loss) {
    // Overshoot near a perfect fit, which says nothing about the likelihood.
    answer.objectives[0] = problem.data->least_loss;
    freedom = kUndefined;
  }
  const bool validated =
      !std::ranges::binary_search(map.unvalidated_cells, cell);
  const CrossValidation figures =
      map.channels.validation && validated
          ? DecodeValidation(map, values.segment(at.validation, 2))
          : CrossValidation();
  answer.cv_mean = figures.mean;
  answer.cv_se = figures.se;
  FinishAnswer(problem, freedom, answer);
  if (!validated || answer.aicc < map.least_aicc) answer.aicc = kUndefined;
}

}  // namespace

Index SliceRows(const Problem& problem) {
  return 1 + (Index{1} << 18) / (problem.outputs() + 100);
}

Index SliceRows(const Map& map) {
  // Each is then a solve.
  constexpr Index kSolvedRows = 8;
  return map.uses_loss_model() ? kSolvedRows : SliceRows(*map.problem);
}

Reading SurveyReading(const Map& map, bool needs_folds) {
  if (map.mesh && map.mesh->dimension() <= 2) return Reading::kNone;
  return needs_folds ? Reading::kAll : Reading::kWithoutFolds;
}

CrossValidation DecodeValidation(const Map& map, const VectorView& entries) {
  const double se = std::max(entries[1], 0.0);
  if (map.channels.log_validation)
    return {std::exp(entries[0]), se * std::exp(entries[0])};
  return {map.problem->data ? std::max(entries[0], 0.0) : entries[0], se};
}

CrossValidation PredictValidation(const Map& map, const VectorView& weight) {
  CrossValidation figures;
  const Index column =
      ChannelLayout(*map.problem, map.channels).validation - map.packed.cols();
  Interpolate(map, {}, map.net.control_points.middleCols(column, 2),
              weight.transpose(), 0, 1,
              [&](Index /*row*/, int /*cell*/, const VectorView& entries) {
                figures = DecodeValidation(map, entries);
              });
  return figures;
}

std::vector<int> LocateWeights(const Map& map, const MatrixView& weights) {
  std::vector<int> cells(weights.rows());
  Vector barycentric(weights.cols());
  for (Index i = 0; i < weights.rows(); ++i) {
    cells[i] = Locate(map, weights.row(i), barycentric);
  }
  return cells;
}

void ForEachSolution(const Map& map, const MatrixView& weights,
                     absl::FunctionRef<void(Index, const VectorView&)> visit) {
  ParallelFor(weights.rows(), SliceRows(map), [&](Index begin, Index end) {
    Coder coder(*map.problem, map.channels, map.objective_model.get());
    Interpolate(map, map.packed, map.net.control_points, weights, begin, end,
                [&](Index row, int /*cell*/, Eigen::Ref<Vector> values) {
                  coder.Decode(weights.row(row), values);
                  visit(row, values.head(map.problem->outputs()));
                });
  });
}

Matrix PredictSolutions(const Map& map, const MatrixView& weights) {
  Matrix solutions(weights.rows(), map.problem->outputs());
  ForEachSolution(map, weights, [&](Index row, const VectorView& solution) {
    solutions.row(row) = solution;
  });
  return solutions;
}

void ForEachAnswer(const Map& map, const MatrixView& weights,
                   absl::FunctionRef<void(Index, const Answer&)> visit,
                   Reading reading) {
  const bool solves = map.exact && reading != Reading::kNone;
  ParallelFor(weights.rows(), SliceRows(map), [&](Index begin, Index end) {
    Coder coder(*map.problem, map.channels, map.objective_model.get());
    Answer answer;
    Interpolate(
        map, map.packed, map.net.control_points, weights, begin, end,
        [&](Index row, int cell, const Eigen::Ref<Vector>& values) {
          answer.weight = weights.row(row);
          if (!solves || !SolveAnswer(map, values, reading == Reading::kAll,
                                      coder, answer))
            DecodeAnswer(map, cell, values, coder, answer);
          visit(row, answer);
        });
  });
}

Answer AnswerAt(const Map& map, const VectorView& weight) {
  Answer result;
  ForEachAnswer(map, weight.transpose(),
                [&](Index /*row*/, const Answer& answer) { result = answer; });
  return result;
}

}  // namespace bezmap
