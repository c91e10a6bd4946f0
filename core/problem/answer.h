#ifndef BEZMAP_CORE_PROBLEM_ANSWER_H_
#define BEZMAP_CORE_PROBLEM_ANSWER_H_

#include <string>
#include <vector>

#include "core/base/matrix.h"
#include "core/problem/problem.h"
#include "core/problem/sample.h"

namespace bezmap {

// The model at one weight, in the user's units. What does not apply is
// kUndefined or empty.
struct Answer {
  Vector weight;
  double lambda = kUndefined;
  double alpha = kUndefined;
  double strength = kUndefined;  // The sum of the ratios, in UnitRatios.
  Vector intercepts;             // One for each linear predictor.
  Vector solution;
  Vector objectives;  // On the solver's scale.
  double cv_mean = kUndefined;
  double cv_se = kUndefined;
  double cv_deviance = kUndefined;  // As in Sample.
  Vector fold_losses;               // Only in the figures of a sample.
  double aicc = kUndefined;
  int nonzero = 0;
  int selected = 0;  // CountSelected, which the 1se rule minimizes.
  double error = 0;
  bool exact = false;
  bool far = false;  // From every sample, so that its error is unknown.
};

struct CrossValidation {
  double mean = kUndefined;
  double se = kUndefined;
};

// The mean of the folds' losses, weighted by fold size where that is known, and
// its standard error sqrt(weighted variance / (folds - 1)).
CrossValidation Summarize(const Problem& problem, const Vector& fold_losses);

// Derives lambda and alpha from the answer's weight.
void NameWeight(const Problem& problem, Answer& answer);

// Takes `answer` from the solver's units to the user's, and derives lambda,
// alpha, the counts and AICc. Its weight, intercept, solution and objectives
// must be set. Does not allocate.
void FinishAnswer(const Problem& problem, double freedom, Answer& answer);

// The exact answer that a sample gives at its own weight.
Answer AnswerOf(const Problem& problem, const Sample& sample);

// As much of that as the selection rules read.
Answer FiguresOf(const Problem& problem, const Sample& sample);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_ANSWER_H_
