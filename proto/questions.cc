#include "proto/questions.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "proto/fields.h"

namespace bezmap {

absl::StatusOr<std::vector<int>> FindObjectives(
    const Problem& problem, const std::vector<std::string>& names) {
  const std::vector<std::string>& all = problem.objective_names;
  std::vector<int> positions;
  for (const std::string& name : names) {
    const auto position =
        static_cast<int>(std::ranges::find(all, name) - all.begin());
    if (position == problem.objectives()) {
      return Invalid("there is no objective '", name, "'; they are ",
                     absl::StrJoin(all, ", "));
    }
    if (std::ranges::contains(positions, position)) {
      return Invalid("the objective '", name, "' is named twice");
    }
    positions.push_back(position);
  }
  return positions;
}

absl::StatusOr<TradeOff> FromProto(const v1::FindTradeOffRequest& request,
                                   const Spec& spec) {
  if (request.nearest_size() + request.bounds_size() >
      MaxColumns(*spec.problem) + 100) {
    return Invalid(
        "there are more targets and bounds than the map has columns");
  }
  TradeOff question{.minimize = request.minimize(),
                    .maximize = request.maximize(),
                    .raw_distance = spec.settings.map.scaling == Scaling::kNone,
                    .seed = spec.settings.seed};
  for (const auto& target : request.nearest()) {
    question.nearest.push_back({target.column(), target.value()});
  }
  for (const auto& bound : request.bounds()) {
    question.bounds.push_back({bound.column(),
                               bound.has_least() ? bound.least() : -kInfinity,
                               bound.has_most() ? bound.most() : kInfinity});
  }
  BEZMAP_ASSIGN_OR_RETURN(
      question.face, FindObjectives(*spec.problem, ListOf(request.face())));
  std::ranges::sort(question.face);
  return question;
}

}  // namespace bezmap
