#include "core/map/fit/miss.h"

#include <cmath>

namespace bezmap {

std::vector<Miss> MissesOf(const Map& map, const Vector& importance,
                           const Samples& samples) {
  Matrix weights(samples.size(), map.problem->objectives());
  for (Index i = 0; i < weights.rows(); ++i)
    weights.row(i) = samples[i]->task.weight;
  std::vector<Miss> misses(samples.size());
  ForEachSolution(map, weights, [&](Index i, const VectorView& predicted) {
    const Sample& sample = *samples[i];
    const Vector solution = sample.ReadSolution();
    Miss& miss = misses[i];
    miss = {sample.task.weight,
            (predicted - solution).cwiseProduct(importance).squaredNorm(),
            solution.cwiseProduct(importance).squaredNorm()};
    if (!map.channels.validation) return;
    miss.figures = PredictValidation(map, miss.weight);
    if (sample.fold_losses.size() == 0) return;
    const CrossValidation truth = Summarize(*map.problem, sample.fold_losses);
    miss.validation = std::abs(miss.figures.mean - truth.mean);
    miss.figures = truth;
  });
  return misses;
}

}  // namespace bezmap
