#include "core/plan/search/group_trials.h"

#include <cmath>

#include "boost/math/distributions/students_t.hpp"

namespace bezmap {
namespace {

// The chance that a round of trials takes noise for a gain.
constexpr double kFalseGains = 0.05;
// In cv_se. Folds share their training rows, and can agree on less by chance.
constexpr double kLeastTrialGain = 0.25;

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

}  // namespace

void GroupTrials::Start(Survey::Place best, Survey& survey) {
  if (rounds_left_ == 0 || survey.At(best).fold_losses.size() == 0) return;
  --rounds_left_;
  const std::vector<PenaltyTerm>& terms = survey.problem().penalties.terms;
  const int before = survey.size();
  const Vector centre = survey.RatiosAt(best);
  for (Index m = 0; m < centre.size(); ++m) {
    if (!terms[m].is_of_one_group()) continue;
    // Stronger on this group, or on all the others.
    for (const bool on_own : {true, false}) {
      Vector ratios = centre;
      for (Index k = 0; k < ratios.size(); ++k) {
        if (terms[k].kind == terms[m].kind && (k == m) == on_own)
          ratios[k] *= std::exp(log_step_);
      }
      if (!survey.HasPathThrough(ratios))
        survey.WantNear(ratios, Effort::kFolds);
    }
  }
  first_path_ = survey.size() > before ? before : 0;
  if (first_path_ == 0) rounds_left_ = 0;
}

void GroupTrials::Judge(Survey::Place best, Survey& survey) {
  if (first_path_ == 0) return;
  const int first = std::exchange(first_path_, 0);
  const Answer& least = survey.At(best);
  std::optional<int> winner;
  double to_beat = least.cv_mean - kLeastTrialGain * least.cv_se;
  for (int trial = first; trial < survey.size(); ++trial) {
    const Answer& figures = survey.path(trial).points.begin()->second.figures;
    if (figures.cv_mean < to_beat &&
        IsSureGain(least.fold_losses, figures.fold_losses,
                   survey.size() - first)) {
      to_beat = figures.cv_mean;
      winner = trial;
    }
  }
  survey.DropPaths(first, winner);
  if (!winner) rounds_left_ = 0;
}

}  // namespace bezmap
