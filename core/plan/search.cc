#include "core/plan/search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "boost/math/distributions/students_t.hpp"
#include "core/problem/selection.h"

namespace bezmap {
namespace {

constexpr int kStride = Path::kStride;
// Strides of each path in one round: enough tasks to keep a few cores busy.
constexpr int kStridesPerRound = 2;
// A backstop. Real searches take 15 to 70.
constexpr int kMaxRounds = 150;
// A kink sags twice as far as the parabola through the points around it.
constexpr double kCaution = 2;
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
// In Evened shares, the narrowest interval between mixes that is halved.
constexpr double kNarrowestMixes = 0.05;
// The compass search's first and last steps, as logarithms of a ratio's change.
constexpr double kFirstCompassStep = 1.5;
constexpr double kLastCompassStep = 0.3;
constexpr int kCompassRounds = 14;
constexpr Index kCompassAxes = 6;
// The share of the strength that it tries for a term that has none.
constexpr double kEnteringShare = 0.05;
// The chance that a round of trials takes noise for a gain.
constexpr double kFalseGains = 0.05;
// In cv_se. Folds share their training rows, and can agree on less by chance.
constexpr double kLeastTrialGain = 0.25;

// Solutions change fastest as either penalty's share leaves 0, so mixes are
// spaced evenly in this function of it, with a power of 1/3. Its inverse has 3.
double Evened(double share, double power = 1.0 / 3) {
  return std::pow(share, power) /
         (std::pow(share, power) + std::pow(1 - share, power));
}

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

// A one-sided paired t-test on the folds' relative gains, with Bonferroni's
// correction.
bool IsSureGain(const Vector& before, const Vector& after, size_t trials) {
  if (before.size() != after.size()) return false;
  const Eigen::ArrayXd gains =
      (before - after).array() /
      (before.array().abs() + after.array().abs() + 1e-300);
  const auto folds = static_cast<double>(gains.size());
  const double error =
      std::sqrt((gains - gains.mean()).square().mean() / (folds - 1));
  return gains.mean() > error * quantile(complement(
                                    boost::math::students_t(folds - 1),
                                    kFalseGains / static_cast<double>(trials)));
}

int StepOfLeast(const Curve& curve) {
  return static_cast<int>(curve.Lowest().x);
}

int MiddleStep(const Curve& curve, size_t i, int multiple) {
  return multiple * static_cast<int>(std::lround((curve[i].x + curve[i + 1].x) /
                                                 (2 * multiple)));
}

}  // namespace

Search::Search(const Problem& problem, std::optional<double> alpha)
    : problem_(problem),
      axes_(AxesOf(problem)),
      one_mix_(alpha || problem.objectives() == 2),
      trial_rounds_left_(
          alpha ? 0
                : static_cast<int>(std::ranges::count_if(
                      problem.penalties.terms, &PenaltyTerm::is_of_one_group))),
      goals_{{{&Answer::cv_mean, Effort::kFolds, kFirstCompassStep},
              {&Answer::aicc, Effort::kFit, kFirstCompassStep}}} {
  if (alpha) {
    PathThrough(Eigen::Vector2d(*alpha, 1 - *alpha));
  } else if (axes_.rows() != 2) {
    PathThrough(axes_.colwise().sum());
    for (const auto& axis : axes_.rowwise()) PathThrough(axis);
  } else if (problem.stepwise_measure) {
    for (int i = 0; i <= kStepwiseMixes; ++i)
      PathOfShare(1.0 * i / kStepwiseMixes);
  } else {
    for (const double share : kScannedShares) PathOfShare(share);
  }
  scanned_ = static_cast<int>(paths_.size());
  PlanRound();
}

Search::Search(const Problem& problem, const Search& earlier)
    : problem_(problem),
      axes_(earlier.axes_),
      one_mix_(earlier.one_mix_),
      trial_rounds_left_(earlier.trial_rounds_left_),
      first_trial_(earlier.first_trial_),
      paths_(earlier.paths_),
      scanned_(earlier.scanned_),
      by_share_(earlier.by_share_),
      goals_(earlier.goals_),
      wanted_(earlier.wanted_),
      rounds_(earlier.rounds_) {}

const Answer& Search::At(Place place) const {
  return paths_[place.first].points.at(place.second).figures;
}

int Search::PathThrough(const Vector& ratios) {
  const auto known = std::ranges::find_if(
      paths_, [&](const Path& path) { return path.Passes(ratios); });
  const auto index = static_cast<int>(known - paths_.begin());
  if (known == paths_.end()) paths_.emplace_back(problem_, ratios);
  return index;
}

int Search::PathOfShare(double share) {
  const int path =
      PathThrough(share * axes_.row(0) + (1 - share) * axes_.row(1));
  if (path + 1 > std::ssize(by_share_)) by_share_[share] = path;
  return path;
}

void Search::Want(Place place, Effort effort) {
  const std::map<int, Path::Point>& points = paths_[place.first].points;
  const auto known = points.find(place.second);
  if (known == points.end() || known->second.effort < effort)
    wanted_[place] = std::max(wanted_[place], effort);
}

void Search::WantNear(const Vector& ratios, Effort effort) {
  const int path = PathThrough(ratios);
  Want({path, paths_[path].NearestStep(ratios)}, effort);
}

bool Search::IsStepwise(const Goal& goal) const {
  return problem_.stepwise_measure && goal.figure == &Answer::cv_mean;
}

void Search::Rank(Goal& goal) const {
  const Answer none;
  const Answer* best = &none;

  for (int path = 0; path < std::ssize(paths_); ++path) {
    for (const auto& [step, point] : paths_[path].points) {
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
  const Path& own = paths_[path];
  int next = 0;
  if (!own.points.empty()) {
    if (!validation().is_found()) return;
    while (own.points.contains(next) &&
           own.points.at(next).effort != Effort::kFit)
      next += kStride;
    const auto back = [&](int strides) -> const Answer& {
      return At({path, next - strides * kStride});
    };
    const Answer& least = At(validation().place);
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
    Want({path, next}, Effort::kFolds);
}

void Search::FollowDescent(int path, const Goal& goal) {
  const auto follow = [&](double Answer::* figure, double best,
                          double tolerance) {
    const Curve curve = paths_[path].CurveOf(figure);
    if (curve.size() == 0) return;
    for (const size_t end : {size_t{0}, curve.size() - 1}) {
      const int direction = end == 0 ? -1 : 1;
      const Curve::Point& before =
          curve[std::min(end - direction, curve.size() - 1)];
      const double fall = (before.y - curve[end].y) * kStride /
                          std::abs(before.x - curve[end].x);
      if (fall > tolerance && curve[end].y - kFallsAhead * fall < best)
        Want({path, static_cast<int>(curve[end].x) + direction * kStride},
             goal.effort);
    }
  };
  follow(goal.figure, goal.best, goal.tolerance);
  if (!IsStepwise(goal)) return;
  // The steps may lie far apart, and ties go to the deviance.
  const double deviance = At(goal.place).cv_deviance;
  follow(&Answer::cv_deviance, deviance, kShareOfMean * deviance);
}

void Search::RefinePath(int path, const Goal& goal) {
  const Curve curve = paths_[path].CurveOf(goal.figure);
  if (curve.size() == 1 && path == goal.place.first) {
    for (const int way : {-kStride / 2, kStride / 2})
      Want({path, goal.place.second + way}, goal.effort);
  }
  if (path == goal.place.first && &goal == &validation() && !IsStepwise(goal))
    Want({path, static_cast<int>(std::lround(curve.Vertex().x))}, goal.effort);
  const int finest = IsStepwise(goal) ? paths_[path].grid_steps() : 1;
  for (size_t i = 0; i + 1 < curve.size(); ++i) {
    const double width = curve[i + 1].x - curve[i].x;
    const bool promising =
        IsStepwise(goal)
            ? std::min(curve[i].y, curve[i + 1].y) <=
                  goal.best + kJitter * At(goal.place).cv_se *
                                  std::sqrt(width / kStride)
            : curve.LeastBetween(i, kCaution) < goal.best - goal.tolerance;
    if (promising && width >= 2 * finest)
      Want({path, MiddleStep(curve, i, finest)}, goal.effort);
  }
}

void Search::StartPathBetween(double low, double high, const Goal& goal) {
  if (Evened(high) - Evened(low) < kNarrowestMixes) return;
  int sum = 0;
  for (const double share : {low, high})
    sum += StepOfLeast(paths_[by_share_.at(share)].CurveOf(goal.figure));
  const int path = PathOfShare(Evened((Evened(low) + Evened(high)) / 2, 3));
  // On the lattice that halving follows, so that goals share their solves.
  const int spacing = kStride / 2;
  const int centre =
      spacing * static_cast<int>(std::lround(sum / (2.0 * spacing)));
  for (const int step : {centre - spacing, centre, centre + spacing})
    Want({path, step}, goal.effort);
}

void Search::RefineMixes(const Goal& goal) {
  if (IsStepwise(goal)) return;
  Curve profile;
  std::vector<double> shares;
  for (const auto& [share, path] : by_share_) {
    const Curve curve = paths_[path].CurveOf(goal.figure);
    if (curve.size() == 0) continue;
    profile.Add(Evened(share), curve.Vertex().y);
    shares.push_back(share);
  }
  double best = goal.best;
  for (size_t i = 0; i < profile.size(); ++i)
    best = std::min(best, profile[i].y);
  for (size_t i = 0; i + 1 < profile.size(); ++i) {
    if (profile.LeastBetween(i, kCaution) < best - goal.tolerance)
      StartPathBetween(shares[i], shares[i + 1], goal);
  }
}

void Search::MoveCompass(Goal& goal) {
  const Index terms = axes_.rows();
  if (terms <= 2) return;
  const size_t before = wanted_.size();
  while (wanted_.size() == before && goal.rounds < kCompassRounds) {
    const std::optional<Place> last = std::exchange(goal.centre, goal.place);
    if (last && At(*last).*goal.figure <= goal.best + goal.tolerance)
      goal.log_step /= 2;
    if (goal.log_step < kLastCompassStep) return;
    const Vector centre = paths_[goal.place.first].RatiosAt(goal.place.second);
    for (Index i = 0; i < std::min(terms, kCompassAxes); ++i) {
      const Index m = (goal.rounds * kCompassAxes + i) % terms;
      for (const double way : {-goal.log_step, goal.log_step}) {
        const Eigen::ArrayXd axis = axes_.row(m);
        Eigen::ArrayXd own = (axis > 0).select(centre, 0);
        if (own.sum() == 0)
          own = kEnteringShare * At(goal.place).strength * axis;
        WantNear((axis > 0).select(std::exp(way) * own, centre), goal.effort);
      }
    }
    ++goal.rounds;
  }
}

void Search::StartTrials() {
  const Place place = validation().place;
  if (trial_rounds_left_ == 0 || At(place).fold_losses.size() == 0) return;
  --trial_rounds_left_;
  const std::vector<PenaltyTerm>& terms = problem_.penalties.terms;
  const size_t before = paths_.size();
  const Vector centre = paths_[place.first].RatiosAt(place.second);
  for (Index m = 0; m < centre.size(); ++m) {
    if (!terms[m].is_of_one_group()) continue;
    // Stronger on this group, or on all the others.
    for (const bool on_own : {true, false}) {
      Vector ratios = centre;
      for (Index k = 0; k < ratios.size(); ++k) {
        if (terms[k].kind == terms[m].kind && (k == m) == on_own)
          ratios[k] *= std::exp(kFirstCompassStep);
      }
      if (std::ranges::none_of(
              paths_, [&](const Path& path) { return path.Passes(ratios); }))
        WantNear(ratios, Effort::kFolds);
    }
  }
  first_trial_ = paths_.size() > before ? before : 0;
  if (first_trial_ == 0) trial_rounds_left_ = 0;
}

void Search::JudgeTrials() {
  const auto trials = std::span(paths_).subspan(std::exchange(first_trial_, 0));
  const Answer& least = At(validation().place);
  std::optional<Path> winner;
  double best = least.cv_mean - kLeastTrialGain * least.cv_se;
  for (const Path& trial : trials) {
    const Answer& figures = trial.points.begin()->second.figures;
    if (figures.cv_mean < best &&
        IsSureGain(least.fold_losses, figures.fold_losses, trials.size())) {
      best = figures.cv_mean;
      winner = trial;
    }
  }
  paths_.erase(paths_.end() - std::ssize(trials), paths_.end());
  if (!winner) trial_rounds_left_ = 0;
  if (winner) paths_.push_back(*std::move(winner));
}

// `within` is any place under the ceiling.
Search::Place Search::Simplest(Place within, double ceiling) const {
  Place simplest = within;
  for (int path = 0; path < std::ssize(paths_); ++path) {
    for (const auto& [step, point] : paths_[path].points) {
      if (point.figures.cv_mean <= ceiling &&
          IsSimpler(point.figures, At(simplest), one_mix_))
        simplest = {path, step};
    }
  }
  return simplest;
}

// Looks for the first step under the ceiling, wherever that could be simplest.
void Search::Bracket(int path, Place simplest, double ceiling) {
  const Curve curve = paths_[path].CurveOf(&Answer::cv_mean);
  if (curve.size() == 0) return;
  const int first = static_cast<int>(curve[0].x);
  if (curve[0].y <= ceiling && first > paths_[path].first_step())
    Want({path, std::max(first - kStride, paths_[path].first_step())},
         Effort::kFolds);
  for (size_t i = 0; i + 1 < curve.size() && curve[i].y > ceiling; ++i) {
    const bool could_win = path == simplest.first ||
                           At({path, static_cast<int>(curve[i].x)}).selected <
                               At(simplest).selected;
    if (could_win && curve.LeastBetween(i, kCaution) <= ceiling)
      Want({path, MiddleStep(curve, i, 1)}, Effort::kFolds);
  }
}

void Search::Simplify() {
  const Answer& least = At(validation().place);
  const double ceiling = least.cv_mean + least.cv_se;
  const Place simplest = Simplest(validation().place, ceiling);
  for (int path = 0; path < std::ssize(paths_); ++path) {
    if (path < scanned_ || path == simplest.first)
      Bracket(path, simplest, ceiling);
  }
  // A sparser mix may just reach the ceiling, where the next one does not.
  std::optional<std::pair<double, Place>> before;
  for (const auto& [share, path] : std::map(by_share_)) {
    const Curve curve = paths_[path].CurveOf(&Answer::cv_mean);
    if (curve.size() == 0) continue;
    const Place best{path, StepOfLeast(curve)};
    const auto is_rival = [&](Place own, Place other) {
      return At(own).cv_mean <= ceiling && At(other).cv_mean > ceiling &&
             At(other).selected < At(simplest).selected;
    };
    if (before &&
        (is_rival(before->second, best) || is_rival(best, before->second)))
      StartPathBetween(before->first, share, validation());
    before = {share, best};
  }
  if (!wanted_.empty()) return;
  Want(simplest, Effort::kExact);
  Want(validation().place, Effort::kExact);
}

void Search::PlanRound() {
  wanted_.clear();
  if (first_trial_ > 0) JudgeTrials();
  for (Goal& goal : goals_) Rank(goal);
  const auto for_each_goal = [&](const auto& plan) {
    for (Goal& goal : goals_) {
      if (goal.is_found()) plan(goal);
    }
  };
  if (++rounds_ < kMaxRounds) {
    for (int path = 0; path < scanned_; ++path) Scan(path);
    for_each_goal([&](const Goal& goal) {
      for (int path = 0; path < std::ssize(paths_); ++path)
        FollowDescent(path, goal);
    });
    if (wanted_.empty()) {
      for_each_goal([&](Goal& goal) {
        for (int path = 0; path < std::ssize(paths_); ++path)
          RefinePath(path, goal);
        RefineMixes(goal);
        MoveCompass(goal);
      });
    }
    if (wanted_.empty() && validation().is_found()) StartTrials();
  }
  if (wanted_.empty() && validation().is_found()) Simplify();
  // Last, so that its folds do not steer the search for the other two.
  if (wanted_.empty() && goals_[1].is_found())
    Want(goals_[1].place, Effort::kExact);
}

std::vector<Search::Probe> Search::Ask() const {
  std::vector<Probe> probes;
  probes.reserve(wanted_.size());
  for (const auto& [place, effort] : wanted_)
    probes.push_back(
        {WeightOfRatios(paths_[place.first].RatiosAt(place.second)), effort});
  return probes;
}

void Search::Tell(std::vector<Answer> figures) {
  auto next = figures.begin();
  for (const auto& [place, effort] : wanted_)
    paths_[place.first].points[place.second] = {effort, std::move(*next++)};
  PlanRound();
}

}  // namespace bezmap
