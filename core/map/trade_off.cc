#include "core/map/trade_off.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/problem/draws.h"

namespace bezmap {
namespace {

constexpr Index kSpread = 1024;
constexpr int kMembers = 64;
constexpr int kMaxGenerations = 300;
constexpr Index kTriesAround = 24;

// A name without its prefix must fit one column only. The columns that have no
// prefix, such as `error`, can be told apart by "map.".
absl::StatusOr<Index> FindColumn(std::vector<std::string> names,
                                 const std::string& name) {
  for (std::string& own : names) {
    if (!absl::StrContains(own, '.')) own.insert(0, "map.");
  }
  std::vector<std::string> matches;
  Index column = 0;
  for (const std::string prefix :
       {"", "map.", "value.", "coef.", "objective."}) {
    const auto found = std::ranges::find(names, prefix + name);
    if (found == names.end()) continue;
    column = found - names.begin();
    if (prefix.empty()) return column;
    matches.push_back(*found);
  }
  if (matches.size() == 1) return column;
  if (matches.size() > 1) {
    return Invalid("'", name, "' is ambiguous; write ",
                   absl::StrJoin(matches, " or "));
  }
  return Invalid("the map's answers have no column '", name,
                 "'; `bezmap query` prints those it has");
}

}  // namespace

TradeOffSearch::TradeOffSearch(const Map& map, const TradeOff& question)
    : map_(&map),
      face_(question.face),
      seed_(question.seed),
      raw_distance_(question.raw_distance) {
  if (face_.empty()) face_ = WholeFace(map.problem->objectives());
}

absl::StatusOr<TradeOffSearch> TradeOffSearch::Create(
    const Map& map, const TradeOff& question) {
  if ((question.minimize.empty() ? 0 : 1) +
          (question.maximize.empty() ? 0 : 1) +
          (question.nearest.empty() ? 0 : 1) !=
      1) {
    return Invalid(
        "give one goal: a column to minimize, one to maximize, or targets to "
        "come nearest");
  }
  TradeOffSearch search(map, question);
  const std::vector<std::string> names = LayoutOf(map).Names();
  search.width_ = std::ssize(names);
  const auto add = [&](const std::string& name, double least,
                       double most) -> absl::Status {
    BEZMAP_ASSIGN_OR_RETURN(const Index column, FindColumn(names, name));
    if (!(least <= most) || least == kInfinity || most == -kInfinity) {
      return Invalid("no number meets what is asked of '", name, "'");
    }
    search.terms_.push_back({column, least, most});
    search.needs_folds_ =
        search.needs_folds_ || names[column].starts_with("cv_");
    return absl::OkStatus();
  };
  if (question.nearest.empty()) {
    search.direction_ = question.minimize.empty() ? -1 : 1;
    BEZMAP_RETURN_IF_ERROR(add(question.minimize + question.maximize, 0, 0));
  }
  for (const auto& [column, value] : question.nearest) {
    BEZMAP_RETURN_IF_ERROR(add(column, value, value));
  }
  search.goal_terms_ = search.terms_.size();
  for (const auto& [column, least, most] : question.bounds) {
    BEZMAP_RETURN_IF_ERROR(add(column, least, most));
  }
  return search;
}

Matrix TradeOffSearch::Spread(Random& random) const {
  const Problem& problem = *map_->problem;
  const Index size = std::ssize(face_);
  Matrix weights(size + 2 * kSpread, size);
  weights << Matrix::Identity(size, size), random.OnSimplex(2 * kSpread, size);
  if (problem.has_loss() && face_[0] == 0) {
    weights.bottomRows(kSpread) =
        DrawPool(problem, {.tuning = true}, kSpread, random)
            .weights(Eigen::all, face_);
  }
  // Optima are often on a facet.
  for (Index i = size; size > 2 && i < weights.rows(); i += 4) {
    weights(i, random.Below(static_cast<int>(size))) = 0;
  }
  ScaleOntoSimplex(weights);
  return Embed(weights, face_, problem.objectives());
}

Matrix TradeOffSearch::Around(const Vector& weight, double radius, Index count,
                              Random& random) const {
  Matrix weights = weight.transpose().replicate(count, 1);
  for (auto row : weights.rowwise()) {
    // Small entries take small steps half the time, as lambdas need.
    const bool relative = random.Below(2) == 0;
    for (const int m : face_) {
      const double step = radius * (2 * random.Uniform() - 1);
      row[m] =
          relative ? row[m] * std::exp(4 * step) : std::max(row[m] + step, 0.0);
    }
    row = row.sum() > 0 ? (row / row.sum()).eval() : weight.transpose().eval();
  }
  return weights;
}

void TradeOffSearch::ReadAnswer(const Answer& answer,
                                Eigen::Ref<Vector> figures) const {
  Vector row(width_);
  LayoutOf(*map_).Write(answer, row.data());
  for (Index k = 0; const Term& term : terms_) figures[k++] = row[term.column];
}

absl::StatusOr<Matrix> TradeOffSearch::Read(const Matrix& weights,
                                            Check check) const {
  // Between checks, enough for many threads.
  const Index batch = 16 * SliceRows(*map_);
  Matrix figures(weights.rows(), terms_.size());
  for (Index first = 0; first < weights.rows(); first += batch) {
    BEZMAP_RETURN_IF_ERROR(check());
    ForEachAnswer(
        *map_,
        weights.middleRows(first, std::min(batch, weights.rows() - first)),
        [&](Index row, const Answer& answer) {
          ReadAnswer(answer, figures.row(first + row));
        },
        SurveyReading(*map_, needs_folds_));
  }
  return figures;
}

TradeOffSearch::Score TradeOffSearch::ScoreOf(const VectorView& figures) const {
  if (figures.hasNaN()) return {};
  Score score{0, direction_ == 0 ? 0 : direction_ * figures[0]};
  for (size_t k = direction_ == 0 ? 0 : 1; k < terms_.size(); ++k) {
    const Term& term = terms_[k];
    const double figure = figures[static_cast<Index>(k)];
    const double held = std::clamp(figure, term.least, term.most);
    const double miss =
        figure == held ? 0 : std::abs(figure - held) / term.scale;
    k < goal_terms_ ? score.value += miss* miss : score.violation += miss;
  }
  return score;
}

// Differential evolution (Storn and Price 1997). Its steps are differences
// between members, so they take the shape of a narrow feasible region.
absl::StatusOr<TradeOffSearch::Score> TradeOffSearch::Evolve(
    Matrix& members, std::vector<Score> scores, Random& random,
    Check check) const {
  const int size = static_cast<int>(members.rows());
  const auto best = [&] {
    return std::ranges::min_element(scores) - scores.begin();
  };
  Matrix trials = members;
  for (int generation = 0; generation < kMaxGenerations; ++generation) {
    const Index leader = best();
    // Entry by entry, since a penalty's weight is as small as its units make
    // it.
    if (((members.rowwise() - members.row(leader))
             .cwiseAbs()
             .colwise()
             .maxCoeff()
             .array() <= 1e-9 * members.row(leader).array())
            .all())
      break;
    for (int i = 0; i < size; ++i) {
      const Index base = random.Below(2) == 0 ? leader : i;
      trials.row(i) = members.row(base);
      const double stride = 0.4 + 0.6 * random.Uniform();
      trials.row(i) += stride * members.row(random.Below(size));
      trials.row(i) -= stride * members.row(random.Below(size));
      trials.row(i) = trials.row(i).cwiseMax(0);
      trials.row(i) /= trials.row(i).sum();
    }
    BEZMAP_ASSIGN_OR_RETURN(const Matrix figures, Read(trials, check));
    for (int i = 0; i < size; ++i) {
      if (const Score score = ScoreOf(figures.row(i)); score < scores[i]) {
        scores[i] = score;
        members.row(i) = trials.row(i);
      }
    }
  }
  members.row(0).swap(members.row(best()));
  return scores[best()];
}

absl::StatusOr<Matrix> TradeOffSearch::Run(Check check) {
  Random random(seed_);
  const Matrix spread = Spread(random);
  BEZMAP_ASSIGN_OR_RETURN(const Matrix figures, Read(spread, check));
  for (size_t k = raw_distance_ ? goal_terms_ : 0; k < terms_.size(); ++k) {
    const Eigen::ArrayXd column = figures.col(static_cast<Index>(k));
    const auto count = static_cast<double>(column.isFinite().count());
    const double mean = column.isFinite().select(column, 0).sum() / count;
    const double variance =
        column.isFinite().select(column - mean, 0).square().sum() / count;
    // What varies by rounding alone is constant.
    if (variance > 1e-24 * mean * mean) terms_[k].scale = std::sqrt(variance);
  }
  std::vector<std::pair<Score, Index>> ranked;
  ranked.reserve(spread.rows());
  for (Index i = 0; i < spread.rows(); ++i)
    ranked.emplace_back(ScoreOf(figures.row(i)), i);
  std::ranges::sort(ranked);

  Matrix members(kMembers, spread.cols());
  std::vector<Score> scores(kMembers);
  for (int i = 0; i < kMembers; ++i) {
    scores[i] = ranked[i].first;
    members.row(i) = spread.row(ranked[i].second);
  }
  BEZMAP_ASSIGN_OR_RETURN(const Score best,
                          Evolve(members, std::move(scores), random, check));
  if (best.violation > 0) {
    return NotReady("no weight meets the bounds with those columns defined");
  }

  const Vector winner = members.row(0);
  Matrix finalists = winner.transpose().replicate(8, 1);
  for (Index k = 1; k < finalists.rows(); ++k) {
    const Matrix tries =
        Around(winner, 0.2 * std::pow(0.4, k), kTriesAround, random);
    BEZMAP_ASSIGN_OR_RETURN(const Matrix around, Read(tries, check));
    // The feasible try that gives up most is the one with most room to spare.
    double worst = -kInfinity;
    for (Index i = 0; i < tries.rows(); ++i) {
      const Score score = ScoreOf(around.row(i));
      if (score.violation > 0 || score.value <= worst) continue;
      worst = score.value;
      finalists.row(k) = tries.row(i);
    }
  }
  return finalists;
}

const Answer* TradeOffSearch::Best(const std::vector<Answer>& answers) const {
  const Answer* best = nullptr;
  Score least{0, kInfinity};
  Vector figures(terms_.size());
  for (const Answer& answer : answers) {
    ReadAnswer(answer, figures);
    if (const Score score = ScoreOf(figures); score < least) {
      least = score;
      best = &answer;
    }
  }
  return best;
}

}  // namespace bezmap
