#ifndef BEZMAP_CORE_LOSS_MEASURE_H_
#define BEZMAP_CORE_LOSS_MEASURE_H_

#include "absl/status/status.h"
#include "core/base/matrix.h"
#include "core/loss/family.h"

namespace bezmap {

// What cross-validation scores on held-out rows. Less is better in all.
enum class Measure {
  // Twice the loss beyond a perfect fit's: for kGaussian, the squared error.
  // Probabilities are clipped at 1e-5.
  kDeviance,
  kSquaredError,
  kAbsoluteError,
  kMisclassification,
  kAuc,          // One minus the area under the ROC curve.
  kConcordance,  // One minus the C-index.
};

// Whether it counts rows or pairs, and so jumps where the solution does not.
inline bool IsStepwise(Measure measure) {
  return measure == Measure::kMisclassification || measure == Measure::kAuc ||
         measure == Measure::kConcordance;
}

// One wild held-out row must leave the figures fit to square and to store.
inline constexpr double kMaxScore = 1e140;

// InvalidArgument names a measure that the family does not have.
absl::Status CheckMeasure(Measure measure, const Family& family);

// The weighted mean of the measure, summed over several targets or classes.
// Targets and predictors were divided by `unit`, and the result is in the
// target's own units.
double Score(Measure measure, const Family& family, double unit,
             const VectorView& targets, const VectorView& predictors,
             const VectorView& weights);

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_MEASURE_H_
