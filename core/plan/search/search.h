#ifndef BEZMAP_CORE_PLAN_SEARCH_SEARCH_H_
#define BEZMAP_CORE_PLAN_SEARCH_SEARCH_H_

#include <array>
#include <optional>
#include <vector>

#include "core/plan/search/group_trials.h"
#include "core/plan/search/survey.h"
#include "core/problem/answer.h"
#include "core/problem/problem.h"

namespace bezmap {

// Finds the weights that the selection rules ask for, from figures at weights
// of its own choosing. It needs no map.
//
// 1. It scans a few paths in long strides from the null model down, through the
//    tuning range or until they are overfit, and on while they improve.
// 2. It halves each interval, of a path or between the mixes of two paths, in
//    which cv_mean or AICc could sag below its best (compare Shubert 1972, "A
//    sequential method seeking the global maximum of a function", with local
//    curvature in place of a Lipschitz constant). With over two penalties, a
//    compass search moves the mix. Terms of single groups count as one penalty,
//    since tuning each on the same folds would fit their noise. One group's
//    weight then moves only where the folds agree on the gain.
// 3. It bisects for the simplest model within one standard error.
// 4. It solves the winners exactly, until exact ones win.
//
// A dip that is narrower than a stride, and does not show at either end of it,
// is missed.
class Search {
 public:
  struct Probe {
    Vector weight;
    Effort effort;
  };

  // `problem` must have a loss, and outlive this. With `alpha`,
  // only that mix counts.
  Search(const Problem& problem, std::optional<double> alpha);

  // Goes on from `earlier`, whose own copy of the problem may be gone.
  Search(const Problem& problem, Search earlier);

  // The next round; empty once the search has ended.
  std::vector<Probe> Ask() const;
  // Takes the figures for each probe of that round.
  void Tell(std::vector<Answer> figures);

 private:
  using Place = Survey::Place;

  // A figure to minimize.
  struct Goal {
    double Answer::* figure;
    Effort effort;
    // Of the compass search.
    double log_step;
    int rounds = 0;
    std::optional<Place> centre;

    // These three are renewed each round.
    Place place;  // If it has been found.
    double best = kInfinity;
    double tolerance = 0;  // A gain that is not worth a solve.

    bool is_found() const { return !std::isnan(best); }
  };

  void Rank(Goal& goal) const;
  Goal& validation() { return goals_[0]; }
  bool IsStepwise(const Goal& goal) const;

  void Scan(int path);
  void FollowDescent(int path, const Goal& goal);
  void RefinePath(int path, const Goal& goal);
  void RefineMixes(const Goal& goal);
  void MoveCompass(Goal& goal);
  void PlanRound();

  Survey survey_;
  bool one_mix_;
  GroupTrials trials_;
  int scanned_;                // This many paths, the first, are scanned.
  std::array<Goal, 2> goals_;  // cv_mean and AICc.
  int rounds_ = 0;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_SEARCH_SEARCH_H_
