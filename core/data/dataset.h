#ifndef BEZMAP_CORE_DATA_DATASET_H_
#define BEZMAP_CORE_DATA_DATASET_H_

#include <vector>

#include "absl/status/status.h"
#include "core/base/matrix.h"

namespace bezmap {

// Columns that are mostly zero. Column j's entries are those from starts[j] to
// starts[j + 1], and their rows ascend.
struct SparseColumns {
  std::vector<int> starts = {0};
  std::vector<int> rows;
  std::vector<double> values;

  Index count() const { return std::ssize(starts) - 1; }
};

bool IsWellFormed(const SparseColumns& sparse, Index rows);

// Training data in the user's units. Matrices have a column per observation.
struct Dataset {
  // A row for each feature. It has none if the features are `sparse`.
  Matrix dense;
  // A row for each response, which is all zero in rows to predict.
  Matrix targets;
  // Each observation's fold, numbered from 0.
  std::vector<int> folds;
  // For each observation, or empty.
  Vector weights;
  Vector offsets;
  SparseColumns sparse;
  // In place of `folds`, a row for each split: how often each observation is
  // trained on, or kHeldOut.
  Matrix splits;

  static constexpr double kHeldOut = -1;

  Index features() const { return dense.rows() + sparse.count(); }
  Index rows() const { return targets.cols(); }
  // The responses, one after another.
  Eigen::Map<const Vector> target() const {
    return {targets.data(), targets.size()};
  }
};

// Whether the rows are too few to pin the coefficients down without a penalty.
inline bool IsWide(Index rows, Index features) { return rows <= 2 * features; }

// InvalidArgument unless the parts other than the folds fit together, and all
// values are finite.
absl::Status CheckValues(const Dataset& data);

// Row k is X times row k of `coefficients`, plus intercept k and any offsets.
Matrix LinearPredictors(const Dataset& data, const Vector& intercepts,
                        const Matrix& coefficients);

// Scales the weights so that all classes weigh the same.
void BalanceClasses(Dataset& data);

}  // namespace bezmap

#endif  // BEZMAP_CORE_DATA_DATASET_H_
