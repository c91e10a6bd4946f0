#include "core/map/search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/random.h"
#include "core/base/status.h"
#include "core/map/draws.h"

namespace bezmap {
namespace {

// The constants are empirical.
constexpr int kStarts = 3;
constexpr double kFirstStep = 1.0 / 16;
constexpr double kLastStep = 1.0 / 200;
constexpr double kDipWidth = 0.025;
// As shares of the least cv_mean: a rival to it, and a gain worth a solve.
constexpr double kNearBest = 0.02;
constexpr double kWorthwhile = 2e-4;
constexpr double kPastNull = 3;
constexpr int kMaxDescentRounds = 14;
constexpr int kMaxBracketRounds = 7;
constexpr int kMaxAxesPerRound = 6;
// Lambdas this close, as a logarithm, are a sixth of glmnet's grid step apart.
constexpr double kNarrowBracket = 0.015;
// Random streams, apart from those of the planner's rounds.
constexpr uint64_t kSearchStream = uint64_t{1} << 32U;

// One round of the search.
class Round {
 public:
  Round(const Map& map, const SearchOptions& options, const Samples& solved)
      : map_(map),
        problem_(*map.problem),
        options_(options),
        fixed_mix_(FixedMix(problem_, options)),
        solved_(FiguresOf(problem_, Eligible(problem_, options, solved))) {}

  std::vector<Task> Run(SearchState& state) && {
    if (state.descent_rounds == 0) {
      const std::vector<Answer> candidates = PredictCandidates(map_, options_);
      TryBest(candidates, &Answer::cv_mean, kFirstStep);
      TryBest(candidates, &Answer::aicc, kFirstStep);
      state.validation.step = state.aicc.step = kFirstStep;
      ++state.descent_rounds;
    }
    while (tasks_.empty() && state.descent_rounds < kMaxDescentRounds) {
      Random random(options_.seed, kSearchStream + state.descent_rounds++);
      Descend(&Answer::cv_mean, state.validation, random);
      Descend(&Answer::aicc, state.aicc, random);
      if (state.descent_rounds == 2) TryNullModel();
      if (state.descent_rounds % 2 == 0) Explore();
    }
    const Answer* least = Least(solved_, &Answer::cv_mean);
    if (!tasks_.empty() || least == nullptr ||
        state.bracket_rounds == kMaxBracketRounds) {
      return std::move(tasks_);
    }
    const double ceiling = least->cv_mean + least->cv_se;
    if (state.bracket_rounds++ == 0) {
      // The AICc descent skipped the folds, and its winner needs them.
      const Answer* winner = Least(solved_, &Answer::aicc);
      if (winner != nullptr) Add(winner->weight, /*cross_validate=*/true);
      state.mixes = OpenBrackets(ceiling);
    } else {
      for (const Vector& mix : state.mixes) Narrow(mix, ceiling);
    }
    if (tasks_.empty() && state.bracket_rounds == 1) {
      return std::move(*this).Run(state);
    }
    return std::move(tasks_);
  }

 private:
  void Add(Vector weight, bool cross_validate) {
    const Vector ratios = RatiosOf(weight);
    if (const double least = LeastStrength(problem_); ratios.sum() < least) {
      if (ratios.sum() == 0) return;
      weight = WeightOfRatios(ratios * least / ratios.sum());
    }
    const auto same = [&](const Vector& other) {
      return ((other - weight).array().abs() <= 1e-9 * weight.array()).all();
    };
    if (std::ranges::any_of(solved_,
                            [&](const Answer& answer) {
                              return same(answer.weight) &&
                                     !(cross_validate &&
                                       std::isnan(answer.cv_mean));
                            }) ||
        std::ranges::any_of(tasks_, same, &Task::weight)) {
      return;
    }
    tasks_.push_back({weight, Role::kSelection, cross_validate});
  }

  // Tries the best few candidates that are `spacing` apart in the chart.
  void TryBest(const std::vector<Answer>& candidates, double Answer::* figure,
               double spacing) {
    std::vector<const Answer*> ranked;
    for (const Answer& answer : candidates) {
      if (!std::isnan(answer.*figure)) ranked.push_back(&answer);
    }
    std::ranges::stable_sort(ranked, {}, figure);
    std::vector<Vector> taken;
    for (const Answer* answer : ranked) {
      const Vector point = map_.chart.PointOf(answer->weight);
      if (std::ranges::any_of(taken, [&](const Vector& other) {
            return (other - point).norm() < spacing;
          })) {
        continue;
      }
      Add(answer->weight, figure == &Answer::cv_mean);
      taken.push_back(point);
      if (taken.size() == kStarts) break;
    }
  }

  // Some folds keep features past lambda_max, so no candidate is quite the null
  // model, which may be the best of all.
  void TryNullModel() {
    const std::optional<Vector> mix = SparseMix(problem_);
    const Answer* best = Least(solved_, &Answer::cv_mean);
    if (fixed_mix_ || !mix || best == nullptr) return;
    const double strength = NullStrength(problem_, *mix);
    const Vector corner =
        map_.chart.WeightOf(Vector::Ones(map_.chart.dimension()));
    if (std::isfinite(strength) &&
        PredictValidation(map_, corner.transpose())[0].cv_mean <
            best->cv_mean + kWorthwhile * std::abs(best->cv_mean)) {
      Add(WeightOfRatios(kPastNull * strength * *mix), /*cross_validate=*/true);
    }
  }

  // Tries the neighbours of the best sample, closer if it has not improved.
  void Descend(double Answer::* figure, SearchState::Descent& descent,
               Random& random) {
    const Answer* best = Least(solved_, figure);
    if (best == nullptr) return;
    const bool cross_validate = figure == &Answer::cv_mean;
    const double gain = cross_validate ? 1e-5 * std::abs(best->cv_mean) : 0.01;
    if (best->*figure > descent.best - gain) descent.step /= 2;
    descent.best = best->*figure;
    const Vector centre = map_.chart.PointOf(best->weight);
    // A kink in cv_mean is worth closing in on further.
    const auto is_steep = [&](const Answer& answer) {
      return answer.cv_mean - best->cv_mean >
                 kWorthwhile * std::abs(best->cv_mean) &&
             (map_.chart.PointOf(answer.weight) - centre).norm() <
                 2.01 * descent.step;
    };
    if (descent.step < kLastStep &&
        !(cross_validate && std::ranges::any_of(solved_, is_steep))) {
      return;
    }
    const std::vector<int> axes = random.Permutation(map_.chart.dimension());
    for (const double step : {-descent.step, descent.step}) {
      if (options_.alpha && fixed_mix_) {
        AddOnPath(*fixed_mix_,
                  RatiosOf(best->weight).sum() * std::exp(5 * step),
                  cross_validate);
        continue;
      }
      for (int i = 0; i < std::min(map_.chart.dimension(), kMaxAxesPerRound);
           ++i) {
        Vector point = centre;
        point[axes[i]] = std::clamp(point[axes[i]] + step, 0.0, 1.0);
        Add(map_.chart.WeightOf(point), cross_validate);
      }
    }
  }

  // With few rows cv_mean has many shallow dips. Tries the candidates that
  // could beat the best sample, if the map is as wrong there as it has been
  // near it.
  void Explore() {
    const Answer* best = Least(solved_, &Answer::cv_mean);
    if (best == nullptr) return;
    const double size = std::abs(best->cv_mean);
    std::vector<Vector> points;
    std::vector<double> misses;
    double doubt = 0;
    for (const Answer& answer : solved_) {
      if (!(answer.cv_mean < best->cv_mean + kNearBest * size)) continue;
      points.push_back(map_.chart.PointOf(answer.weight));
      misses.push_back(
          answer.cv_mean -
          PredictValidation(map_, answer.weight.transpose())[0].cv_mean);
      doubt = std::max(doubt, std::abs(misses.back()));
    }
    if (doubt <= kWorthwhile * size) return;
    std::vector<Answer> hopes =
        PredictValidation(map_, CandidateWeights(problem_, options_));
    std::erase_if(hopes, [&](const Answer& hope) {
      return hope.cv_mean - doubt > best->cv_mean;
    });
    for (Answer& hope : hopes) {
      const Vector point = map_.chart.PointOf(hope.weight);
      const auto distance = [&](const Vector& other) {
        return (other - point).norm();
      };
      const auto nearest = std::ranges::min_element(points, {}, distance);
      const double far = std::min(distance(*nearest) / kDipWidth, 1.0);
      hope.cv_mean +=
          (1 - far) * misses[nearest - points.begin()] - far * doubt;
    }
    std::erase_if(hopes, [&](const Answer& hope) {
      return hope.cv_mean > best->cv_mean - kWorthwhile * size;
    });
    TryBest(hopes, &Answer::cv_mean, kDipWidth);
  }

  void AddOnPath(const Vector& mix, double strength, bool cross_validate) {
    strength = std::min(strength, LastStrength(mix));
    Add(WeightOfRatios(strength * mix), cross_validate);
  }

  // Where a path has reached the null model, or all but.
  double LastStrength(const Vector& mix) const {
    return std::min(NullStrength(problem_, mix),
                    10 * TopStrength(problem_, mix));
  }

  std::vector<Answer> CandidatesUnder(double ceiling) const {
    const Matrix weights = CandidateWeights(problem_, options_);
    const std::vector<Answer> answers = PredictValidation(map_, weights);
    std::vector<int> under;
    for (int i = 0; i < weights.rows(); ++i) {
      if (answers[i].cv_mean <= ceiling) under.push_back(i);
    }
    return PredictFigures(map_, weights(under, Eigen::all));
  }

  // Picks the paths that the 1se model may be on, and brackets the map's guess
  // at where each crosses the ceiling.
  std::vector<Vector> OpenBrackets(double ceiling) {
    std::vector<Vector> mixes;
    if (fixed_mix_) {
      mixes.push_back(*fixed_mix_);
    } else {
      if (const auto sparse = SparseMix(problem_)) mixes.push_back(*sparse);
      const std::vector<Answer> candidates = CandidatesUnder(ceiling);
      const Answer* proposed = Simplest(candidates, ceiling, false);
      if (proposed != nullptr) Add(proposed->weight, /*cross_validate=*/true);
      if (proposed == nullptr) proposed = Simplest(solved_, ceiling, false);
      const Vector ratios = RatiosOf(proposed->weight);
      if (ratios.sum() > 0 &&
          (mixes.empty() || !HasMix(proposed->weight, mixes[0]))) {
        mixes.emplace_back(ratios / ratios.sum());
      }
    }
    for (const Vector& mix : mixes) {
      const std::vector<Answer> path = PredictPath(map_, mix);
      const Answer* guess = Simplest(path, ceiling, true);
      if (guess == nullptr) guess = Least(path, &Answer::cv_mean);
      for (const double offset : {-0.03, 0.06}) {
        AddOnPath(mix, RatiosOf(guess->weight).sum() * std::exp(offset), true);
      }
    }
    return mixes;
  }

  // Narrows in on the greatest strength of `mix` that is under the ceiling.
  void Narrow(const Vector& mix, double ceiling) {
    std::vector<std::pair<double, double>> path;  // Log strength, cv_mean.
    for (const Answer& answer : solved_) {
      if (HasMix(answer.weight, mix) && !std::isnan(answer.cv_mean)) {
        path.emplace_back(std::log(RatiosOf(answer.weight).sum()),
                          answer.cv_mean);
      }
    }
    if (path.empty()) return;
    std::ranges::sort(path, std::greater());
    const auto add = [&](double at) { AddOnPath(mix, std::exp(at), true); };
    const auto low = std::ranges::find_if(
        path, [&](const auto& point) { return point.second <= ceiling; });
    if (low == path.end()) {
      const auto nearest =
          std::ranges::min(path, {}, &std::pair<double, double>::second);
      add(nearest.first - 0.3);
      return;
    }
    if (low == path.begin()) {
      add(low->first + 0.15);
      add(low->first + 1);
      return;
    }
    const auto high = low - 1;
    const double width = high->first - low->first;
    if (width < kNarrowBracket) return;
    // Two points astride the secant's crossing, both inside the bracket.
    const double spread = std::max(0.08, 0.45 * kNarrowBracket / width);
    const double crossing =
        std::clamp((ceiling - low->second) / (high->second - low->second),
                   std::min(0.5, 2 * spread), std::max(0.5, 1 - 2 * spread));
    add(low->first + width * (crossing - spread));
    add(low->first + width * (crossing + spread));
  }

  const Map& map_;
  const Problem& problem_;
  const SearchOptions& options_;
  std::optional<Vector> fixed_mix_;
  std::vector<Answer> solved_;
  std::vector<Task> tasks_;
};

bool CanSearch(const Map& map) {
  return map.problem->has_loss() && map.channels.validation;
}

}  // namespace

std::vector<Task> ContinueSearch(const Map& map, const SearchOptions& options,
                                 const Samples& solved, SearchState& state) {
  if (!CanSearch(map)) return {};
  return Round(map, options, solved).Run(state);
}

Selection SelectAmong(const Problem& problem, const SearchOptions& options,
                      const Samples& solved) {
  Samples samples = Eligible(problem, options, solved);
  std::erase_if(samples, [](const auto& sample) {
    return sample->fold_losses.size() == 0;
  });
  const std::vector<Answer> figures = FiguresOf(problem, samples);
  Selection selection;
  for (const Rule rule : kRules) {
    const Answer* chosen =
        Choose(rule, figures, FixedMix(problem, options).has_value());
    if (chosen == nullptr) continue;
    selection[rule] = AnswerOf(problem, *samples[chosen - figures.data()]);
  }
  return selection;
}

absl::StatusOr<Selection> SettleSelection(
    const Map& map, const SearchOptions& options,
    absl::FunctionRef<absl::StatusOr<Samples>(const std::vector<Task>&)>
        solve) {
  SearchState state;
  Samples solved;
  while (true) {
    const std::vector<Task> tasks = ContinueSearch(map, options, solved, state);
    if (tasks.empty()) return SelectAmong(*map.problem, options, solved);
    BEZMAP_ASSIGN_OR_RETURN(const Samples more, solve(tasks));
    solved.insert(solved.end(), more.begin(), more.end());
  }
}

Selection ProposeSelection(const Map& map, const SearchOptions& options) {
  Selection selection;
  if (!CanSearch(map)) return selection;
  const std::vector<Answer> candidates = PredictCandidates(map, options);
  for (const Rule rule : kRules) {
    const Answer* chosen =
        Choose(rule, candidates, FixedMix(*map.problem, options).has_value());
    if (chosen != nullptr) selection[rule] = AnswerAt(map, chosen->weight);
  }
  return selection;
}

}  // namespace bezmap
