#include "core/plan/search/simplest.h"

#include <algorithm>

#include "core/problem/selection.h"

namespace bezmap {
namespace {

using Place = Survey::Place;

// `within` is any place under the ceiling.
Place Simplest(const Survey& survey, Place within, double ceiling,
               bool one_mix) {
  Place simplest = within;
  for (int path = 0; path < survey.size(); ++path) {
    for (const auto& [step, point] : survey.path(path).points) {
      if (point.figures.cv_mean <= ceiling &&
          IsSimpler(point.figures, survey.At(simplest), one_mix))
        simplest = {path, step};
    }
  }
  return simplest;
}

// Looks for the first step under the ceiling, wherever that could be simplest.
void Bracket(int path, Place simplest, double ceiling, Survey& survey) {
  const Curve curve = survey.path(path).CurveOf(&Answer::cv_mean);
  if (curve.size() == 0) return;
  const int first = static_cast<int>(curve[0].x);
  if (curve[0].y <= ceiling && first > survey.path(path).first_step())
    survey.Want(
        {path, std::max(first - Path::kStride, survey.path(path).first_step())},
        Effort::kFolds);
  for (size_t i = 0; i + 1 < curve.size() && curve[i].y > ceiling; ++i) {
    const bool could_win =
        path == simplest.first ||
        survey.At({path, static_cast<int>(curve[i].x)}).selected <
            survey.At(simplest).selected;
    if (could_win && curve.LeastBetween(i) <= ceiling)
      survey.Want({path, MiddleStep(curve, i, 1)}, Effort::kFolds);
  }
}

}  // namespace

void Simplify(Survey::Place best, int scanned, bool one_mix, Survey& survey) {
  const Answer& least = survey.At(best);
  const double ceiling = least.cv_mean + least.cv_se;
  const Place simplest = Simplest(survey, best, ceiling, one_mix);
  for (int path = 0; path < survey.size(); ++path) {
    if (path < scanned || path == simplest.first)
      Bracket(path, simplest, ceiling, survey);
  }
  // A sparser mix may just reach the ceiling, where the next one does not.
  std::optional<std::pair<double, Place>> before;
  for (const auto& [share, path] : std::map(survey.by_share())) {
    const Curve curve = survey.path(path).CurveOf(&Answer::cv_mean);
    if (curve.size() == 0) continue;
    const Place lowest{path, StepOfLeast(curve)};
    const auto is_rival = [&](Place own, Place other) {
      return survey.At(own).cv_mean <= ceiling &&
             survey.At(other).cv_mean > ceiling &&
             survey.At(other).selected < survey.At(simplest).selected;
    };
    if (before &&
        (is_rival(before->second, lowest) || is_rival(lowest, before->second)))
      survey.WantBetween(before->first, share, &Answer::cv_mean,
                         Effort::kFolds);
    before = {share, lowest};
  }
  if (!survey.wanted().empty()) return;
  survey.Want(simplest, Effort::kExact);
  survey.Want(best, Effort::kExact);
}

}  // namespace bezmap
