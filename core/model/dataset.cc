#include "core/model/dataset.h"

#include <algorithm>
#include <functional>

#include "core/base/random.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

absl::Status CheckFoldCount(Index folds) {
  if (folds >= 2 && folds <= Dataset::kMaxFolds) return absl::OkStatus();
  return Invalid("cross-validation takes 2 to ", Dataset::kMaxFolds,
                 " folds, not ", folds);
}

std::vector<int> CountEach(const std::vector<int>& labels) {
  std::vector<int> counts;
  for (const int label : labels) {
    if (label >= std::ssize(counts)) counts.resize(label + 1);
    ++counts[label];
  }
  return counts;
}

}  // namespace

absl::StatusOr<std::vector<int>> CheckedFoldSizes(const Dataset& data) {
  if (data.features() < 1) return Invalid("the data has no feature column");
  // Squares of larger values would overflow.
  if (!(data.columns.array().abs() < 1e150).all()) {
    return Invalid(
        "the data holds a value that is not finite or exceeds 1e150");
  }
  if (std::ssize(data.folds) != data.rows() ||
      std::ranges::any_of(data.folds, [](int fold) { return fold < 0; })) {
    return Invalid("every row needs a fold, numbered from 0");
  }
  std::vector<int> sizes = CountEach(data.folds);
  BEZMAP_RETURN_IF_ERROR(CheckFoldCount(std::ssize(sizes)));
  if (std::ranges::count(sizes, 0) > 0) return Invalid("a fold has no rows");
  return sizes;
}

absl::StatusOr<std::vector<int>> AssignFolds(const std::vector<int>& units,
                                             int folds, uint64_t seed) {
  BEZMAP_RETURN_IF_ERROR(CheckFoldCount(folds));
  const std::vector<int> unit_sizes = CountEach(units);
  if (std::ssize(unit_sizes) < folds) {
    return Invalid(
        "there are only ", unit_sizes.size(),
        unit_sizes.size() == units.size() ? " rows" : " groups of rows",
        " for ", folds, " folds; lower --folds");
  }
  std::vector<int> order =
      Random(seed).Permutation(static_cast<int>(unit_sizes.size()));
  // Large units go first, so that the small ones can even the folds out.
  std::ranges::stable_sort(order, std::greater(),
                           [&](int unit) { return unit_sizes[unit]; });
  std::vector<int> fold_sizes(folds);
  std::vector<int> fold_of_unit(order.size());
  for (const int unit : order) {
    const auto smallest = std::ranges::min_element(fold_sizes);
    *smallest += unit_sizes[unit];
    fold_of_unit[unit] = static_cast<int>(smallest - fold_sizes.begin());
  }
  std::vector<int> assigned = units;
  for (int& entry : assigned) entry = fold_of_unit[entry];
  return assigned;
}

}  // namespace bezmap
