#include "core/plan/search/search.h"

#include <algorithm>
#include <cmath>

#include "core/plan/search/simplest.h"
#include "core/problem/selection.h"

namespace bezmap {
namespace {

constexpr int kStride = Path::kStride;
// Strides of each path in one round: enough tasks to keep a few cores busy.
constexpr int kStridesPerRound = 2;
// A backstop. Real searches take 15 to 70.
constexpr int kMaxRounds = 150;
// A path that falls at its end may go on to fall this many times as far.
constexpr double kFallsAhead = 10;
// A gain in cv_mean is negligible below both of these shares, of cv_se and of
// itself. One in AICc is far below the 2 that a coefficient costs.
constexpr double kShareOfSe = 0.01;
constexpr double kShareOfMean = 1e-3;
constexpr double kAiccTolerance = 0.25;
// A stepwise measure jitters like a random walk, by up to this many cv_se in a
// stride, so a smooth look proves nothing.
constexpr double kJitter = 1.5;
// The first of two penalties' shares of the scanned mixes. For a stepwise
// measure they are every tenth.
constexpr std::array kScannedShares = {0.0, 1.0 / 28, 0.5, 1.0};
constexpr int kStepwiseMixes = 10;
// The compass search's first and last steps, as logarithms of a ratio's change.
constexpr double kFirstCompassStep = 1.5;
constexpr double kLastCompassStep = 0.3;
constexpr int kCompassRounds = 14;
constexpr Index kCompassAxes = 6;
// The share of the strength that it tries for a term that has none.
constexpr double kEnteringShare = 0.05;

}  // namespace

Search::Search(const Problem& problem, std::optional<double> alpha)
    : survey_(problem),
      one_mix_(alpha || problem.objectives() == 2),
      trials_(
          alpha ? 0
                : static_cast<int>(std::ranges::count_if(
                      problem.penalties.terms, &PenaltyTerm::is_of_one_group)),
          kFirstCompassStep),
      goals_{{{&Answer::cv_mean, Effort::kFolds, kFirstCompassStep},
              {&Answer::aicc, Effort::kFit, kFirstCompassStep}}} {
  if (alpha) {
    survey_.PathThrough(Eigen::Vector2d(*alpha, 1 - *alpha));
  } else if (survey_.axes().rows() != 2) {
    survey_.PathThrough(survey_.axes().colwise().sum());
    for (const auto& axis : survey_.axes().rowwise()) survey_.PathThrough(axis);
  } else if (problem.stepwise_measure) {
    for (int i = 0; i <= kStepwiseMixes; ++i)
      survey_.PathOfShare(1.0 * i / kStepwiseMixes);
  } else {
    for (const double share : kScannedShares) survey_.PathOfShare(share);
  }
  scanned_ = survey_.size();
  PlanRound();
}

Search::Search(const Problem& problem, Search earlier)
    : Search(std::move(earlier)) {
  survey_ = Survey(problem, std::move(survey_));
}

bool Search::IsStepwise(const Goal& goal) const {
  return survey_.problem().stepwise_measure && goal.figure == &Answer::cv_mean;
}

void Search::Rank(Goal& goal) const {
  const Answer none;
  const Answer* best = &none;

  for (int path = 0; path < survey_.size(); ++path) {
    for (const auto& [step, point] : survey_.path(path).points) {
      if (!IsLess(point.figures, *best, goal.figure)) continue;
      best = &point.figures;
      goal.place = {path, step};
    }
  }
  goal.best = best->*goal.figure;
  goal.tolerance = goal.figure == &Answer::aicc
                       ? kAiccTolerance
                       : std::min(kShareOfSe * best->cv_se,
                                  kShareOfMean * std::abs(goal.best));
}

void Search::Scan(int path) {
  const Path& own = survey_.path(path);
  int next = 0;
  if (!own.points.empty()) {
    if (!validation().is_found()) return;
    while (own.points.contains(next) &&
           own.points.at(next).effort != Effort::kFit)
      next += kStride;
    const auto back = [&](int strides) -> const Answer& {
      return survey_.At({path, next - strides * kStride});
    };
    const Answer& least = survey_.At(validation().place);
    // Until the last features have entered, the first may only add noise. And a
    // rise that is one fold's alone raises cv_se as much, and may turn again.
    if (next > own.last_entry_step() + 2 * kStride &&
        back(1).cv_mean > back(2).cv_mean &&
        IsOverfit(back(1).cv_mean - std::max(back(1).cv_se - least.cv_se, 0.0),
                  least))
      return;
  }
  for (int i = 0;
       i < kStridesPerRound && next < own.last_tuned_step() + kStride;
       ++i, next += kStride)
    survey_.Want({path, next}, Effort::kFolds);
}

void Search::FollowDescent(int path, const Goal& goal) {
  const auto follow = [&](double Answer::* figure, double best,
                          double tolerance) {
    const Curve curve = survey_.path(path).CurveOf(figure);
    if (curve.size() == 0) return;
    for (const size_t end : {size_t{0}, curve.size() - 1}) {
      const int direction = end == 0 ? -1 : 1;
      const Curve::Point& before =
          curve[std::min(end - direction, curve.size() - 1)];
      const double fall = (before.y - curve[end].y) * kStride /
                          std::abs(before.x - curve[end].x);
      if (fall > tolerance && curve[end].y - kFallsAhead * fall < best)
        survey_.Want(
            {path, static_cast<int>(curve[end].x) + direction * kStride},
            goal.effort);
    }
  };
  follow(goal.figure, goal.best, goal.tolerance);
  if (!IsStepwise(goal)) return;
  // The steps may lie far apart, and ties go to the deviance.
  const double deviance = survey_.At(goal.place).cv_deviance;
  follow(&Answer::cv_deviance, deviance, kShareOfMean * deviance);
}

void Search::RefinePath(int path, const Goal& goal) {
  const Curve curve = survey_.path(path).CurveOf(goal.figure);
  if (curve.size() == 1 && path == goal.place.first) {
    for (const int way : {-kStride / 2, kStride / 2})
      survey_.Want({path, goal.place.second + way}, goal.effort);
  }
  if (path == goal.place.first && &goal == &validation() && !IsStepwise(goal))
    survey_.Want({path, static_cast<int>(std::lround(curve.Vertex().x))},
                 goal.effort);
  const int finest = IsStepwise(goal) ? survey_.path(path).grid_steps() : 1;
  for (size_t i = 0; i + 1 < curve.size(); ++i) {
    const double width = curve[i + 1].x - curve[i].x;
    const bool promising =
        IsStepwise(goal)
            ? std::min(curve[i].y, curve[i + 1].y) <=
                  goal.best + kJitter * survey_.At(goal.place).cv_se *
                                  std::sqrt(width / kStride)
            : curve.LeastBetween(i) < goal.best - goal.tolerance;
    if (promising && width >= 2 * finest)
      survey_.Want({path, MiddleStep(curve, i, finest)}, goal.effort);
  }
}

void Search::RefineMixes(const Goal& goal) {
  if (IsStepwise(goal)) return;
  Curve profile;
  std::vector<double> shares;
  for (const auto& [share, path] : survey_.by_share()) {
    const Curve curve = survey_.path(path).CurveOf(goal.figure);
    if (curve.size() == 0) continue;
    profile.Add(Evened(share), curve.Vertex().y);
    shares.push_back(share);
  }
  double best = goal.best;
  for (size_t i = 0; i < profile.size(); ++i)
    best = std::min(best, profile[i].y);
  for (size_t i = 0; i + 1 < profile.size(); ++i) {
    if (profile.LeastBetween(i) < best - goal.tolerance)
      survey_.WantBetween(shares[i], shares[i + 1], goal.figure, goal.effort);
  }
}

void Search::MoveCompass(Goal& goal) {
  const Index terms = survey_.axes().rows();
  if (terms <= 2) return;
  const size_t before = survey_.wanted().size();
  while (survey_.wanted().size() == before && goal.rounds < kCompassRounds) {
    const std::optional<Place> last = std::exchange(goal.centre, goal.place);
    if (last && survey_.At(*last).*goal.figure <= goal.best + goal.tolerance)
      goal.log_step /= 2;
    if (goal.log_step < kLastCompassStep) return;
    const Vector centre = survey_.RatiosAt(goal.place);
    for (Index i = 0; i < std::min(terms, kCompassAxes); ++i) {
      const Index m = (goal.rounds * kCompassAxes + i) % terms;
      for (const double way : {-goal.log_step, goal.log_step}) {
        const Eigen::ArrayXd axis = survey_.axes().row(m);
        Eigen::ArrayXd own = (axis > 0).select(centre, 0);
        if (own.sum() == 0)
          own = kEnteringShare * survey_.At(goal.place).strength * axis;
        survey_.WantNear((axis > 0).select(std::exp(way) * own, centre),
                         goal.effort);
      }
    }
    ++goal.rounds;
  }
}

void Search::PlanRound() {
  trials_.Judge(validation().place, survey_);
  for (Goal& goal : goals_) Rank(goal);
  const auto for_each_goal = [&](const auto& plan) {
    for (Goal& goal : goals_) {
      if (goal.is_found()) plan(goal);
    }
  };
  if (++rounds_ < kMaxRounds) {
    for (int path = 0; path < scanned_; ++path) Scan(path);
    for_each_goal([&](const Goal& goal) {
      for (int path = 0; path < survey_.size(); ++path)
        FollowDescent(path, goal);
    });
    if (survey_.wanted().empty()) {
      for_each_goal([&](Goal& goal) {
        for (int path = 0; path < survey_.size(); ++path)
          RefinePath(path, goal);
        RefineMixes(goal);
        MoveCompass(goal);
      });
    }
    if (survey_.wanted().empty() && validation().is_found())
      trials_.Start(validation().place, survey_);
  }
  if (survey_.wanted().empty() && validation().is_found())
    Simplify(validation().place, scanned_, one_mix_, survey_);
  // Last, so that its folds do not steer the search for the other two.
  if (survey_.wanted().empty() && goals_[1].is_found())
    survey_.Want(goals_[1].place, Effort::kExact);
}

std::vector<Search::Probe> Search::Ask() const {
  std::vector<Probe> probes;
  probes.reserve(survey_.wanted().size());
  for (const auto& [place, effort] : survey_.wanted())
    probes.push_back({WeightOfRatios(survey_.RatiosAt(place)), effort});
  return probes;
}

void Search::Tell(std::vector<Answer> figures) {
  survey_.Record(std::move(figures));
  PlanRound();
}

}  // namespace bezmap
