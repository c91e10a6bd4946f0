#ifndef BEZMAP_CORE_DATA_DATASET_H_
#define BEZMAP_CORE_DATA_DATASET_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"
#include "core/loss/family.h"
#include "core/loss/measure.h"

namespace bezmap {

// Columns that are mostly zero. Column j's entries are those from starts[j] to
// starts[j + 1], and their rows ascend.
struct SparseColumns {
  std::vector<int> starts = {0};
  std::vector<int> rows;
  std::vector<double> values;

  Index count() const { return std::ssize(starts) - 1; }
};

// Training data in the user's units.
struct Dataset {
  static constexpr int kMaxFolds = 1000;

  // A row for each feature, then one for the target; a column per observation.
  Matrix columns;
  // Each observation's fold, numbered from 0.
  std::vector<int> folds;
  // For each observation, or empty.
  Vector weights;
  Vector offsets;
  // If it has any, these are the features, and `columns` is the target alone.
  SparseColumns sparse;

  Index features() const { return columns.rows() - 1 + sparse.count(); }
  Index rows() const { return columns.cols(); }
  Eigen::Map<const Vector> target() const {
    return {columns.bottomRows(1).data(), rows()};
  }
};

// InvalidArgument unless the parts fit together, values are finite, the target
// suits the family, and there are 2 to kMaxFolds folds, each of which can be
// scored and leaves enough to train on.
absl::Status CheckDataset(const Dataset& data, Family family, Measure measure);

// X * coefficients + intercept, plus any offsets.
Vector LinearPredictors(const Dataset& data, double intercept,
                        const VectorView& coefficients);

// The rule that a target's value breaks, or null.
const char* FaultOfTarget(Family family, double value);

// Deals observations into `folds` folds of nearly equal size, shuffled by the
// seed. units[i], numbered from 0, is observation i's unit; a unit stays whole.
// With a binomial target as `classes`, the rarer class is spread evenly too.
absl::StatusOr<std::vector<int>> AssignFolds(const std::vector<int>& units,
                                             int folds, uint64_t seed,
                                             const Vector& classes = {});

}  // namespace bezmap

#endif  // BEZMAP_CORE_DATA_DATASET_H_
