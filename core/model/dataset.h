#ifndef BEZMAP_CORE_MODEL_DATASET_H_
#define BEZMAP_CORE_MODEL_DATASET_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"

namespace bezmap {

// Training data in the user's units.
struct Dataset {
  static constexpr int kMaxFolds = 1000;

  // A row for each feature, then one for the target; a column per observation.
  Matrix columns;
  // Each observation's fold, numbered from 0.
  std::vector<int> folds;

  Index features() const { return columns.rows() - 1; }
  Index rows() const { return columns.cols(); }
};

// The number of observations in each fold. InvalidArgument unless the values
// are finite and there are 2 to kMaxFolds folds, none empty.
absl::StatusOr<std::vector<int>> CheckedFoldSizes(const Dataset& data);

// Deals observations into `folds` folds of nearly equal size, shuffled by the
// seed. units[i], numbered from 0, is observation i's unit; a unit stays whole.
absl::StatusOr<std::vector<int>> AssignFolds(const std::vector<int>& units,
                                             int folds, uint64_t seed);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_DATASET_H_
