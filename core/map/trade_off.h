#ifndef BEZMAP_CORE_MAP_TRADE_OFF_H_
#define BEZMAP_CORE_MAP_TRADE_OFF_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/random.h"
#include "core/bezier/faces.h"
#include "core/map/columns.h"

namespace bezmap {

// A question about a map's answers, by the names of their columns. The prefix
// "value.", "coef." or "objective." may be left off.
struct TradeOff {
  struct Target {
    std::string column;
    double value;
  };
  struct Bound {
    std::string column;
    double least = -kInfinity;
    double most = kInfinity;
  };

  // The goal: the least of one column, its greatest, or the nearest to targets.
  std::string minimize;
  std::string maximize;
  std::vector<Target> nearest;
  // Measures that distance in the columns' own units, and not in their standard
  // deviations over the map.
  bool raw_distance = false;
  std::vector<Bound> bounds;
  Face face;  // Only these objectives get weight; all, if empty.
  uint64_t seed = 0;
};

// Answers a TradeOff by a seeded search: a spread of weights, then
// differential evolution of the best of them. It can miss an optimum in a very
// small region.
class TradeOffSearch {
 public:
  using Check = absl::FunctionRef<absl::Status()>;

  // InvalidArgument names a column that the map lacks. `map` must outlive this.
  static absl::StatusOr<TradeOffSearch> Create(const Map& map,
                                               const TradeOff& question);

  // The best weight by the map, and then a few around it that also meet the
  // bounds, in case a real solve shows that it does not.
  // FailedPrecondition: no weight meets the bounds.
  // It calls `check` now and then, and ends with any error that that returns.
  absl::StatusOr<Matrix> Run(Check check);

  // The best of `answers` that meets the bounds, or null.
  const Answer* Best(const std::vector<Answer>& answers) const;

 private:
  // Compared in this order; less is better.
  struct Score {
    double violation = kInfinity;
    double value = kInfinity;

    auto operator<=>(const Score&) const = default;
  };
  // Asks column to be from `least` to `most`, or as near as it can.
  struct Term {
    Index column;
    double least;
    double most;
    double scale = 1;
  };

  TradeOffSearch(const Map& map, const TradeOff& question);
  Matrix Spread(Random& random) const;
  Matrix Around(const Vector& weight, double radius, Index count,
                Random& random) const;
  // The terms' columns at each weight.
  absl::StatusOr<Matrix> Read(const Matrix& weights, Check check) const;
  void ReadAnswer(const Answer& answer, Eigen::Ref<Vector> figures) const;
  Score ScoreOf(const VectorView& figures) const;
  // Leaves the best weight in the first row, and returns its score.
  absl::StatusOr<Score> Evolve(Matrix& members, std::vector<Score> scores,
                               Random& random, Check check) const;

  const Map* map_;
  Index width_ = 0;
  Face face_;
  uint64_t seed_;
  bool raw_distance_;
  bool needs_folds_ = false;
  double direction_ = 0;     // 1 to minimize, -1 to maximize, 0 for targets.
  std::vector<Term> terms_;  // The goal's, then the bounds'.
  size_t goal_terms_ = 0;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_TRADE_OFF_H_
