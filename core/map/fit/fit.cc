#include "core/map/fit/fit.h"

#include <algorithm>
#include <utility>

#include "core/bezier/faces.h"

namespace bezmap {

MapFit StartFit(std::shared_ptr<const Problem> problem, const Chart& chart,
                const Samples& samples, BernsteinBasis basis, Channels channels,
                Scaling scaling) {
  Vector importance = OutputImportance(*problem, samples, scaling);
  MapFit fit{{std::move(problem),
              chart,
              nullptr,
              {std::move(basis), {}},
              channels,
              {}},
             std::move(importance)};
  for (const auto& sample : samples) {
    fit.sample_square +=
        sample->ReadSolution().cwiseProduct(fit.importance).squaredNorm() /
        static_cast<double>(samples.size());
  }
  return fit;
}

std::optional<int> SolvedVertex(const Problem& problem, const Sample& sample) {
  const Face face = SupportOf(sample.task.weight);
  if (problem.has_loss() || sample.task.role != Role::kNode || face.size() != 1)
    return std::nullopt;
  return face[0];
}

void NoteVertices(const Samples& samples, Map& map) {
  for (const auto& sample : samples) {
    const std::optional<int> vertex = SolvedVertex(*map.problem, *sample);
    if (!vertex) continue;
    map.solved_vertices.push_back(*vertex);
    if (sample->objectives.size() == 0) continue;
    if (map.least_objectives.size() == 0)
      map.least_objectives.setConstant(map.problem->objectives(), -kInfinity);
    map.least_objectives[*vertex] = sample->objectives[*vertex];
  }
  std::ranges::sort(map.solved_vertices);
}

}  // namespace bezmap
