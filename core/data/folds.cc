#include "core/data/folds.h"

#include <algorithm>
#include <utility>

#include "core/base/random.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

std::vector<int> CountEach(const std::vector<int>& labels) {
  std::vector<int> counts;
  for (const int label : labels) {
    if (label >= std::ssize(counts)) counts.resize(label + 1);
    ++counts[label];
  }
  return counts;
}

}  // namespace

absl::Status CheckFoldCount(Index folds) {
  if (folds >= 2 && folds <= kMaxFolds) return absl::OkStatus();
  return Invalid("cross-validation takes 2 to ", kMaxFolds, " folds, not ",
                 folds);
}

absl::StatusOr<std::vector<int>> AssignFolds(const std::vector<int>& units,
                                             int folds, uint64_t seed,
                                             const Vector& classes) {
  BEZMAP_RETURN_IF_ERROR(CheckFoldCount(folds));
  const std::vector<int> unit_sizes = CountEach(units);
  if (std::ssize(unit_sizes) < folds) {
    return Invalid(
        "there are only ", unit_sizes.size(),
        unit_sizes.size() == units.size() ? " rows" : " groups of rows",
        " for ", folds, " folds; lower --folds");
  }
  std::vector<int> rare_rows(unit_sizes.size());
  std::vector<double> class_of_unit(unit_sizes.size());
  const bool many = classes.size() > 0 && classes.maxCoeff() > 1;
  const bool ones_are_rare =
      2 * classes.sum() <= static_cast<double>(classes.size());
  for (Index i = 0; i < classes.size(); ++i) {
    if (many) {
      class_of_unit[units[i]] = classes[i];
    } else if (ones_are_rare ? classes[i] > 0 : classes[i] < 1) {
      ++rare_rows[units[i]];
    }
  }
  std::vector<int> order =
      Random(seed).Permutation(static_cast<int>(unit_sizes.size()));
  // Large units go first, so that the small ones can even the folds out.
  std::ranges::stable_sort(order, std::greater(), [&](int unit) {
    return std::tuple(rare_rows[unit], unit_sizes[unit], class_of_unit[unit]);
  });
  std::vector<std::pair<int, int>> loads(folds);  // Rare rows, and all rows.
  std::vector<int> fold_of_unit(order.size());
  for (const int unit : order) {
    const auto lightest =
        std::ranges::min_element(loads, {}, [&](const auto& load) {
          return std::pair(rare_rows[unit] > 0 ? load.first : 0, load.second);
        });
    lightest->first += rare_rows[unit];
    lightest->second += unit_sizes[unit];
    fold_of_unit[unit] = static_cast<int>(lightest - loads.begin());
  }
  std::vector<int> assigned = units;
  for (int& entry : assigned) entry = fold_of_unit[entry];
  return assigned;
}

absl::Status DealFolds(const std::vector<int>& units, const Folding& folding,
                       Dataset& data) {
  std::vector<int> rows;
  std::vector<int> dealt;
  std::vector<int> renumbered(data.rows(), -1);
  for (int row = 0, count = 0; row < data.rows(); ++row) {
    if (data.weights.size() > 0 && data.weights[row] == 0) continue;
    int& unit = renumbered[units.empty() ? row : units[row]];
    if (unit < 0) unit = count++;
    rows.push_back(row);
    dealt.push_back(unit);
  }
  if (folding.folds) {
    const Vector classes = folding.stratum
                               ? Vector(data.targets(*folding.stratum, rows))
                               : Vector();
    BEZMAP_ASSIGN_OR_RETURN(
        dealt, AssignFolds(dealt, *folding.folds, folding.seed, classes));
  }
  data.folds.assign(data.rows(), 0);
  for (size_t i = 0; i < rows.size(); ++i) data.folds[rows[i]] = dealt[i];
  return absl::OkStatus();
}

}  // namespace bezmap
