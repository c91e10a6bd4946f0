#include "core/plan/search/survey.h"

#include <algorithm>
#include <cmath>

namespace bezmap {
namespace {

// In Evened shares, the narrowest interval between mixes that is halved.
constexpr double kNarrowestMixes = 0.05;

// A row for each term, in UnitRatios. Those of single groups share one for each
// kind, which weighs them as the term on all groups does.
Matrix AxesOf(const Problem& problem) {
  const Penalties& penalties = problem.penalties;
  const Vector units = UnitRatios(problem);
  Matrix axes = Matrix::Zero(units.size(), units.size());
  std::map<PenaltyTerm::Kind, Index> shared;
  Index count = 0;
  for (Index m = 0; const PenaltyTerm& term : penalties.terms) {
    const Index axis = term.is_of_one_group()
                           ? shared.try_emplace(term.kind, count).first->second
                           : count;
    count = std::max(count, axis + 1);
    axes(axis, m) = units[m];
    if (term.kind == PenaltyTerm::Kind::kOneGroup)
      axes(axis, m) *= penalties.WeightOfGroup(
          std::max<size_t>(penalties.groups[term.group].size(), 1));
    ++m;
  }
  return axes.topRows(count);
}

}  // namespace

double Evened(double share, double power) {
  return std::pow(share, power) /
         (std::pow(share, power) + std::pow(1 - share, power));
}

Survey::Survey(const Problem& problem)
    : problem_(&problem), axes_(AxesOf(problem)) {}

Survey::Survey(const Problem& problem, Survey earlier)
    : Survey(std::move(earlier)) {
  problem_ = &problem;
}

const Answer& Survey::At(Place place) const {
  return paths_[place.first].points.at(place.second).figures;
}

Vector Survey::RatiosAt(Place place) const {
  return paths_[place.first].RatiosAt(place.second);
}

bool Survey::HasPathThrough(const Vector& ratios) const {
  return std::ranges::any_of(
      paths_, [&](const Path& path) { return path.Passes(ratios); });
}

int Survey::PathThrough(const Vector& ratios) {
  const auto known = std::ranges::find_if(
      paths_, [&](const Path& path) { return path.Passes(ratios); });
  const auto index = static_cast<int>(known - paths_.begin());
  if (known == paths_.end()) paths_.emplace_back(*problem_, ratios);
  return index;
}

int Survey::PathOfShare(double share) {
  const int path =
      PathThrough(share * axes_.row(0) + (1 - share) * axes_.row(1));
  if (path + 1 > std::ssize(by_share_)) by_share_[share] = path;
  return path;
}

void Survey::DropPaths(int first, std::optional<int> kept) {
  if (kept) std::swap(paths_[first], paths_[*kept]);
  paths_.erase(paths_.begin() + first + (kept ? 1 : 0), paths_.end());
}

void Survey::Want(Place place, Effort effort) {
  const std::map<int, Path::Point>& points = paths_[place.first].points;
  const auto known = points.find(place.second);
  if (known == points.end() || known->second.effort < effort)
    wanted_[place] = std::max(wanted_[place], effort);
}

void Survey::WantNear(const Vector& ratios, Effort effort) {
  const int path = PathThrough(ratios);
  Want({path, paths_[path].NearestStep(ratios)}, effort);
}

void Survey::WantBetween(double low, double high, double Answer::* figure,
                         Effort effort) {
  if (Evened(high) - Evened(low) < kNarrowestMixes) return;
  int sum = 0;
  for (const double share : {low, high})
    sum += StepOfLeast(paths_[by_share_.at(share)].CurveOf(figure));
  const int path = PathOfShare(Evened((Evened(low) + Evened(high)) / 2, 3));
  // On the lattice that halving follows, so that goals share their solves.
  const int spacing = Path::kStride / 2;
  const int centre =
      spacing * static_cast<int>(std::lround(sum / (2.0 * spacing)));
  for (const int step : {centre - spacing, centre, centre + spacing})
    Want({path, step}, effort);
}

void Survey::Record(std::vector<Answer> figures) {
  auto next = figures.begin();
  for (const auto& [place, effort] : wanted_)
    paths_[place.first].points[place.second] = {effort, std::move(*next++)};
  wanted_.clear();
}

}  // namespace bezmap
