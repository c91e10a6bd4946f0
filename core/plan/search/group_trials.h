#ifndef BEZMAP_CORE_PLAN_SEARCH_GROUP_TRIALS_H_
#define BEZMAP_CORE_PLAN_SEARCH_GROUP_TRIALS_H_

#include "core/plan/search/survey.h"

namespace bezmap {

// Tries other weights for single groups, round by round, and keeps a change
// only where the folds agree on its gain. In both methods `best` is the place
// of the least cv_mean that is not on trial.
class GroupTrials {
 public:
  // A trial multiplies ratios by exp(log_step).
  GroupTrials(int rounds, double log_step)
      : rounds_left_(rounds), log_step_(log_step) {}

  // Wants a round of trials, unless they have ended. Each opens a path.
  void Start(Survey::Place best, Survey& survey);
  // Closes the paths of the round that has been solved, if there is one, but
  // for a sure winner's. With no winner the trials end.
  void Judge(Survey::Place best, Survey& survey);

 private:
  int rounds_left_;
  double log_step_;
  int first_path_ = 0;  // Of the open round, or 0 if there is none.
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_SEARCH_GROUP_TRIALS_H_
