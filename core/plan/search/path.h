#ifndef BEZMAP_CORE_PLAN_SEARCH_PATH_H_
#define BEZMAP_CORE_PLAN_SEARCH_PATH_H_

#include <map>

#include "core/plan/search/curve.h"
#include "core/problem/answer.h"
#include "core/problem/problem.h"

namespace bezmap {

// How much is found out at a weight. Each includes those before it.
enum class Effort {
  kFit,    // A rough solve on all rows, which gives AICc.
  kFolds,  // Rough solves of the folds too.
  kExact,
};

// A regularization path: one mix of the penalties, at strengths that fall
// geometrically from the top of the tuning range. Steps count down from there,
// and may be negative. glmnet's 100 lambdas are all steps, at either depth.
class Path {
 public:
  struct Point {
    Effort effort = Effort::kFit;
    Answer figures;  // All undefined if the solve failed.
  };

  // Steps in which the strength about halves.
  static constexpr int kStride = 32;

  // The mix is that of these ratios.
  Path(const Problem& problem, const Vector& ratios);

  bool Passes(const Vector& ratios) const;
  Vector RatiosAt(int step) const;
  int NearestStep(const Vector& ratios) const;

  // The null model's step or, if that is far up, where the model is all but
  // null.
  int first_step() const { return first_step_; }
  // Where the penalties hold the least penalized features as they hold the most
  // penalized at the top. It is 0 unless units or factors differ.
  int last_entry_step() const { return last_entry_step_; }
  // The end of the tuning range, counted from there.
  int last_tuned_step() const { return last_tuned_step_; }
  // The steps between two of glmnet's lambdas.
  int grid_steps() const { return grid_steps_; }

  // A figure, at the steps where it is defined.
  Curve CurveOf(double Answer::* figure) const;

  std::map<int, Point> points;

 private:
  Vector top_;  // The ratios at step 0.
  int first_step_;
  int last_entry_step_;
  int last_tuned_step_;
  int grid_steps_;
};

// For a curve of a path: the step of its lowest point, and the multiple of
// `multiple` that is nearest to the middle of its interval i.
int StepOfLeast(const Curve& curve);
int MiddleStep(const Curve& curve, size_t i, int multiple);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_SEARCH_PATH_H_
