#ifndef BEZMAP_CORE_DATA_FOLDED_DATA_H_
#define BEZMAP_CORE_DATA_FOLDED_DATA_H_

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/matrix.h"
#include "core/data/dataset.h"
#include "core/data/features.h"

namespace bezmap {

// A data set in the solver's units, with its observations sorted by fold.
struct FoldedData {
  // The rows that one model is trained on, and how they are standardized.
  struct Split {
    // The rows that it is scored on. A fold's are also this range, and it is
    // trained on all others.
    std::vector<int> scored;
    Range held;
    // For any other split, each row's weight in training.
    Vector training;
    int trained_as = 0;  // The first split with the same training.
    double weight = 0;
    Vector means;           // Of the stored columns; 0 without an intercept.
    Vector scales;          // 0 for a constant column.
    Vector inverse_scales;  // Likewise.
    // The intercept alone fits the target perfectly.
    bool constant_target = false;
  };

  // What is done to the target. Centring takes the offsets off it first.
  enum class TargetScaling { kNone, kCentred, kStandardized };

  // `data` must pass CheckValues, and each of its folds have some weight.
  FoldedData(Dataset data, TargetScaling scaling, bool intercept = true);

  bool has_folds() const { return splits.back().training.size() == 0; }
  Eigen::Map<const Matrix> targets() const {
    return {target.data(), target.size() / rows(), rows()};
  }
  Index rows() const { return weights.size(); }

  // Calls visit with the moments of each split's training rows, in order. They
  // come from `measure`, given a range of rows and the weights of all, which
  // runs for `grain` splits on each thread. Returns those of the folds, if any.
  std::vector<Moments> ForEachTraining(
      Index grain, absl::FunctionRef<Moments(Range, const Vector&)> measure,
      absl::FunctionRef<void(int, const Moments&)> visit) const;

  // Each row's part in a split's mean.
  Vector RowWeights(int split) const;

  // The targets of some rows, one after another.
  Vector TargetsOf(const std::vector<int>& chosen) const;

  // Likewise their predictors, for intercepts and coefficients of a split's
  // standardized columns. The rows must ascend.
  Vector Predict(int split, const std::vector<int>& chosen,
                 const Vector& intercepts, const Vector& beta) const;

  std::unique_ptr<const Features> features;
  Vector target;  // One after another, if there are several.
  Vector weights;
  Vector offsets;
  bool has_intercept;
  Vector target_means;
  double target_scale = 1;
  double target_spread = 1;  // As in DataSummary.
  // All rows, and then all but each fold, or each of the data's own splits.
  std::vector<Split> splits;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_DATA_FOLDED_DATA_H_
