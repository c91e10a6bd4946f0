#include "core/map/map.h"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.h"
#include "core/base/status.h"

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

// Calls visit(row, cell, values) for rows [begin, end), on this thread.
// `channels` are some columns of the map's control points.
template <typename Visit>
void Interpolate(const Map& map, const MatrixView& channels,
                 const MatrixView& weights, Index begin, Index end,
                 Visit visit) {
  const Index width = channels.cols();
  // As many rows as keep their values in the cache.
  const Index batch =
      std::min(std::clamp<Index>(16384 / width, 8, 512), end - begin);
  Matrix points(batch, weights.cols());
  Matrix values(batch, width);
  std::vector<int> cells(batch);
  std::vector<const int*> nets(map.mesh ? batch : 0);
  for (Index start = begin; start < end; start += batch) {
    const Index count = std::min(batch, end - start);
    for (Index i = 0; i < count; ++i) {
      cells[i] = Locate(map, weights.row(start + i), points.row(i));
      if (map.mesh) nets[i] = map.mesh->cells()[cells[i]].nodes.data();
    }
    EvaluatePatches(map.net.basis, channels, points.topRows(count), nets,
                    values.topRows(count));
    for (Index i = 0; i < count; ++i) {
      visit(start + i, cells[i], Eigen::Ref<Vector>(values.row(i)));
    }
  }
}

// Fills in an answer whose weight is set, from the interpolated channels.
void DecodeAnswer(const Map& map, int cell, const VectorView& values,
                  SolutionDecoder& decoder, Answer& answer) {
  const Problem& problem = *map.problem;
  answer.solution = values.head(problem.outputs());
  const bool null = decoder.Decode(answer.weight, answer.solution);
  answer.far = !null && map.coverage.IsFar(answer.weight, answer.solution);
  answer.error = null ? 0 : map.cell_errors[cell];
  if (answer.far) answer.error = kInfinity;
  const ChannelLayout at(problem, map.channels);
  answer.intercept = map.channels.intercept ? values[at.intercept] : kUndefined;
  if (map.channels.objectives) {
    answer.objectives = values.segment(at.objectives, problem.objectives());
    for (Index m = 1; const PenaltyTerm& term : problem.penalties.terms) {
      answer.objectives[m++] =
          TermValue(problem.penalties, term, answer.solution);
    }
  }
  double freedom = kUndefined;
  if (map.channels.freedom) {
    freedom = null ? 0
                   : std::clamp(
                         values[at.freedom] *
                             decoder.UncorrelatedDegreesOfFreedom(
                                 answer.solution, map.channels.saturating_rows),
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

SolutionDecoder::SolutionDecoder(const Problem& problem, bool thresholded)
    : problem_(problem), thresholded_(thresholded) {
  if (problem.has_loss()) regularizer_.emplace(problem.penalties);
}

bool SolutionDecoder::Decode(const VectorView& weight,
                             Eigen::Ref<Vector> entries) {
  if (!regularizer_) return false;
  if (IsKnownNull(problem_, weight)) {
    entries.setZero();
    return true;
  }
  regularizer_->SetWeight(weight);
  if (thresholded_) regularizer_->Prox(Step(), entries);
  regularizer_->KeepWithinBounds(entries);
  return false;
}

void SolutionDecoder::Encode(const Sample& sample, Eigen::Ref<Vector> entries) {
  entries = sample.solution;
  if (!thresholded_ || !regularizer_) return;
  const Vector& weight = sample.task.weight;
  regularizer_->SetWeight(
      weight[0] < kLeastLossWeight ? Vector::Unit(weight.size(), 0) : weight);
  entries -= Step() * sample.gradient;
  regularizer_->AddSmoothGradient(-Step(), sample.solution, entries);
}

double SolutionDecoder::Step() const {
  return regularizer_ ? regularizer_->StepWithSmooth(problem_.step) : 0;
}

// Wide data cannot tell its columns apart, so theirs is the figure for random
// ones: f = m c / (c + r) with c = 1 - f / rows, for m directions that each
// have the stiffness r.
double SolutionDecoder::UncorrelatedDegreesOfFreedom(
    const VectorView& solution, double saturating_rows) const {
  if (!regularizer_) return 0;
  const double trace = regularizer_->ProxTrace(problem_.step, solution);
  if (saturating_rows == 0 || trace == 0) return trace;
  const double m = regularizer_->ProxTrace(1e-9 * problem_.step, solution);
  const double sum = m / saturating_rows + m / trace;
  return 2 * m /
         (sum + std::sqrt(std::max(sum * sum - 4 * m / saturating_rows, 0.0)));
}

absl::Status CheckOptimality(const Problem& problem, const Sample& sample,
                             double accuracy) {
  // Accuracies are estimates, and a worker may hold its numbers as floats.
  constexpr double kSlack = 3;
  constexpr double kRounding = 1e-5;
  SolutionDecoder decoder(problem, /*thresholded=*/true);
  Vector stepped(problem.outputs());
  decoder.Encode(sample, stepped);
  const double size = sample.solution.norm();
  const double allowed =
      kSlack * accuracy * size + kRounding * (size + stepped.norm());
  decoder.Decode(sample.task.weight, stepped);
  if (const double move = (stepped - sample.solution).norm();
      !(move <= allowed)) {
    return Invalid(
        "the solution is not a minimum by its own gradient: a proximal step "
        "moves it by ",
        move, ", and at most ", allowed, " is allowed");
  }
  for (Index m = 1; const PenaltyTerm& term : problem.penalties.terms) {
    const double value = TermValue(problem.penalties, term, sample.solution);
    const double scale = TermValue(
        problem.penalties,
        {term.is_quadratic() ? PenaltyTerm::Kind::kL2 : PenaltyTerm::Kind::kL1},
        sample.solution);
    if (std::abs(sample.objectives[m] - value) > kRounding * (value + scale)) {
      return Invalid("objectives[", m, "] is ", sample.objectives[m],
                     ", but the solution's ", problem.objective_names[m],
                     " is ", value);
    }
    ++m;
  }
  return absl::OkStatus();
}

Index SliceRows(const Problem& problem) {
  return 1 + (Index{1} << 18) / (problem.outputs() + 100);
}

CrossValidation DecodeValidation(const Map& map, const VectorView& entries) {
  const double se = std::max(entries[1], 0.0);
  if (map.channels.log_validation)
    return {std::exp(entries[0]), se * std::exp(entries[0])};
  return {map.problem->data ? std::max(entries[0], 0.0) : entries[0], se};
}

CrossValidation PredictValidation(const Map& map, const VectorView& weight) {
  CrossValidation figures;
  Interpolate(map, map.net.control_points.rightCols(2), weight.transpose(), 0,
              1, [&](Index /*row*/, int /*cell*/, const VectorView& entries) {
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
  ParallelFor(
      weights.rows(), SliceRows(*map.problem), [&](Index begin, Index end) {
        SolutionDecoder decoder(*map.problem, map.channels.thresholded);
        Interpolate(map, map.net.control_points, weights, begin, end,
                    [&](Index row, int /*cell*/, Eigen::Ref<Vector> values) {
                      auto solution = values.head(map.problem->outputs());
                      decoder.Decode(weights.row(row), solution);
                      visit(row, solution);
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
                   absl::FunctionRef<void(Index, const Answer&)> visit) {
  ParallelFor(
      weights.rows(), SliceRows(*map.problem), [&](Index begin, Index end) {
        SolutionDecoder decoder(*map.problem, map.channels.thresholded);
        Answer answer;
        Interpolate(map, map.net.control_points, weights, begin, end,
                    [&](Index row, int cell, const Eigen::Ref<Vector>& values) {
                      answer.weight = weights.row(row);
                      DecodeAnswer(map, cell, values, decoder, answer);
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
