#ifndef BEZMAP_CORE_DATA_FOLDS_H_
#define BEZMAP_CORE_DATA_FOLDS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"
#include "core/data/dataset.h"

namespace bezmap {

inline constexpr int kDefaultFolds = 10;
inline constexpr int kMaxFolds = 1000;

// InvalidArgument unless there are 2 to kMaxFolds.
absl::Status CheckFoldCount(Index folds);

// Deals observations into `folds` folds of nearly equal size, shuffled by the
// seed. units[i], numbered from 0, is observation i's unit; a unit stays whole.
// With a binomial target as `classes`, the rarer class is spread evenly too,
// and with the numbers of more classes, each of them.
absl::StatusOr<std::vector<int>> AssignFolds(const std::vector<int>& units,
                                             int folds, uint64_t seed,
                                             const Vector& classes = {});

struct Folding {
  // If unset, each unit is a fold.
  std::optional<int> folds;
  uint64_t seed = 0;
  std::optional<int> stratum;  // The target that holds the classes, if any.
};

// Sets the data's folds. Without `units`, each row is one. Rows of no weight
// take no part, as if they were not there.
absl::Status DealFolds(const std::vector<int>& units, const Folding& folding,
                       Dataset& data);

}  // namespace bezmap

#endif  // BEZMAP_CORE_DATA_FOLDS_H_
