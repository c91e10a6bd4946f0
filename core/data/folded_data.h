#ifndef BEZMAP_CORE_DATA_FOLDED_DATA_H_
#define BEZMAP_CORE_DATA_FOLDED_DATA_H_

#include <memory>
#include <vector>

#include "core/base/matrix.h"
#include "core/data/dataset.h"
#include "core/data/features.h"

namespace bezmap {

// A data set in the solver's units, with its observations sorted by fold.
struct FoldedData {
  // The rows that one model is trained on, and how they are standardized.
  struct Split {
    Range held;  // The others.
    double weight = 0;
    Vector means;           // Of the stored columns.
    Vector scales;          // 0 for a constant column.
    Vector inverse_scales;  // Likewise.
    // The intercept alone fits the target perfectly.
    bool constant_target = false;
  };

  // What is done to the target. Centring takes the offsets off it first.
  enum class TargetScaling { kNone, kCentred, kStandardized };

  // `data` must pass CheckValues, and each of its folds have some weight.
  FoldedData(Dataset data, TargetScaling scaling);

  Index rows() const { return target.size(); }

  // Each row's part in a split's mean.
  Vector RowWeights(int split) const;

  // The predictors of a split's held-out rows, for an intercept and
  // coefficients of its standardized columns.
  Vector PredictHeld(int split, double intercept, const Vector& beta) const;

  std::unique_ptr<const Features> features;
  Vector target;
  Vector weights;
  Vector offsets;
  double target_mean = 0;
  double target_scale = 1;
  double target_spread = 1;  // As in DataSummary.
  // All rows, and then all but each fold.
  std::vector<Split> splits;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_DATA_FOLDED_DATA_H_
