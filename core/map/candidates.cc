#include "core/map/candidates.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/random.h"
#include "core/map/draws.h"

namespace bezmap {
namespace {

constexpr int kCandidates = 768;
constexpr int kPathPoints = 256;
// How far below the tuning range the search goes on.
constexpr double kExtraDepth = 0.1;
// A random stream apart from those of the planner's rounds.
constexpr uint64_t kCandidateStream = uint64_t{1} << 31U;

Vector WeightAtDepth(const Problem& problem, const Vector& mix, double depth) {
  // Below that range, a map of wide data says too little to propose from.
  const double floor =
      problem.tuning_depth * (LeastStrength(problem) > 0 ? 1 : kExtraDepth);
  return WeightOfRatios(TopStrength(problem, mix) * std::pow(floor, depth) *
                        mix);
}

Matrix PathWeights(const Problem& problem, const Vector& mix) {
  Matrix weights(kPathPoints, problem.objectives());
  for (int i = 0; i < kPathPoints; ++i) {
    weights.row(i) = WeightAtDepth(problem, mix, i / (kPathPoints - 1.0));
  }
  return weights;
}

}  // namespace

Vector RatiosOf(const Vector& weight) {
  return weight.tail(weight.size() - 1) / weight[0];
}

bool HasMix(const Vector& weight, const Vector& mix) {
  const auto penalties = weight.tail(mix.size());
  return penalties.sum() > 0 &&
         (penalties / penalties.sum() - mix).norm() < 1e-9;
}

std::optional<Vector> FixedMix(const Problem& problem,
                               const SearchOptions& options) {
  if (options.alpha) return Eigen::Vector2d(*options.alpha, 1 - *options.alpha);
  if (problem.has_loss() && problem.objectives() == 2) return Vector::Ones(1);
  return std::nullopt;
}

std::optional<Vector> SparseMix(const Problem& problem) {
  const std::vector<PenaltyTerm>& terms = problem.penalties.terms;
  const auto sparse = std::ranges::find_if(terms, ZeroesEverything);
  if (sparse == terms.end()) return std::nullopt;
  return Vector::Unit(std::ssize(terms), sparse - terms.begin());
}

double LeastStrength(const Problem& problem) {
  if (!problem.data || static_cast<double>(problem.outputs()) <
                           std::reduce(problem.data->fold_sizes.begin(),
                                       problem.data->fold_sizes.end()) -
                               std::ranges::max(problem.data->fold_sizes)) {
    return 0;
  }
  return std::ranges::min(problem.lambda_max) * problem.tuning_depth *
         kExtraDepth;
}

std::vector<Answer> PredictFigures(const Map& map, const MatrixView& weights) {
  std::vector<Answer> answers(weights.rows());
  ForEachAnswer(map, weights, [&](Index row, const Answer& answer) {
    answers[row] = answer;
    answers[row].solution.resize(0);
  });
  return answers;
}

std::vector<Answer> PredictPath(const Map& map, const Vector& mix) {
  return PredictValidation(map, PathWeights(*map.problem, mix));
}

Matrix CandidateWeights(const Problem& problem, const SearchOptions& options) {
  if (const std::optional<Vector> mix = FixedMix(problem, options)) {
    return PathWeights(problem, *mix);
  }
  const std::optional<Vector> sparse = SparseMix(problem);
  Matrix weights(kCandidates + (sparse ? kPathPoints : 0),
                 problem.objectives());
  Random random(options.seed, kCandidateStream);
  for (int i = 0; i < kCandidates; ++i) {
    weights.row(i) = WeightAtDepth(problem, DrawMix(problem, random),
                                   (i + 0.5) / kCandidates);
  }
  if (sparse) weights.bottomRows(kPathPoints) = PathWeights(problem, *sparse);
  return weights;
}

std::vector<Answer> PredictCandidates(const Map& map,
                                      const SearchOptions& options) {
  return PredictFigures(map, CandidateWeights(*map.problem, options));
}

Samples Eligible(const Problem& problem, const SearchOptions& options,
                 Samples samples) {
  if (!problem.has_loss()) return samples;
  const double least = LeastStrength(problem) * (1 - 1e-9);
  const std::optional<Vector> mix = FixedMix(problem, options);
  std::erase_if(samples, [&](const auto& sample) {
    const Vector& weight = sample->task.weight;
    return (problem.data && sample->task.role == Role::kNode) ||
           weight[0] < kLeastLossWeight || RatiosOf(weight).sum() < least ||
           (options.alpha && mix && !HasMix(weight, *mix));
  });
  return samples;
}

std::vector<Answer> FiguresOf(const Problem& problem, const Samples& samples) {
  std::vector<Answer> answers;
  answers.reserve(samples.size());
  for (const auto& sample : samples) {
    answers.push_back(AnswerOf(problem, *sample));
    answers.back().solution.resize(0);
  }
  return answers;
}

}  // namespace bezmap
