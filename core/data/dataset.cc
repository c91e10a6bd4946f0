#include "core/data/dataset.h"

#include <algorithm>
#include <array>
#include <functional>
#include <span>

#include "core/base/linear.h"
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

// Squares of larger values would overflow.
bool IsModest(const auto& values) {
  return std::all_of(values.data(), values.data() + values.size(),
                     [](double value) { return std::abs(value) < 1e150; });
}

bool IsWellFormed(const SparseColumns& sparse, Index rows) {
  if (sparse.starts.empty() || sparse.starts[0] != 0 ||
      !std::ranges::is_sorted(sparse.starts) ||
      sparse.starts.back() != std::ssize(sparse.rows) ||
      sparse.rows.size() != sparse.values.size()) {
    return false;
  }
  for (Index j = 0; j < sparse.count(); ++j) {
    int before = -1;
    for (int at = sparse.starts[j]; at < sparse.starts[j + 1]; ++at) {
      if (std::exchange(before, sparse.rows[at]) >= sparse.rows[at] ||
          before >= rows)
        return false;
    }
  }
  return true;
}

absl::Status CheckValues(const Dataset& data, Family family) {
  const auto fits = [&](const Vector& part) {
    return part.size() == 0 || part.size() == data.rows();
  };
  if (!IsWellFormed(data.sparse, data.rows()) || !fits(data.weights) ||
      !fits(data.offsets) ||
      (data.sparse.count() > 0 && data.columns.rows() != 1)) {
    return Invalid("the data's parts do not fit together");
  }
  if (data.features() < 1) return Invalid("the data has no feature column");
  if (!IsModest(data.columns) || !IsModest(data.sparse.values) ||
      !IsModest(data.weights) || !IsModest(data.offsets)) {
    return Invalid(
        "the data holds a value that is not finite or exceeds 1e150");
  }
  // No real ratio of exposures or odds is e^100, and the losses would overflow.
  if (!HasIdentityLink(family) && data.offsets.size() > 0 &&
      data.offsets.maxCoeff() - data.offsets.minCoeff() > 100) {
    return Invalid(
        "the offsets run from ", data.offsets.minCoeff(), " to ",
        data.offsets.maxCoeff(),
        ", but they are added to a logarithm; for an exposure, give its log");
  }
  if ((data.weights.array() < 0).any())
    return Invalid("a row's weight is negative");
  for (Index i = 0; i < data.rows(); ++i) {
    if (const char* fault = FaultOfTarget(family, data.target()[i])) {
      return Invalid("the target of row ", i + 1, " is ", data.target()[i],
                     ", but ", fault);
    }
  }
  return absl::OkStatus();
}

// How many rows with weight have a target below one, and above zero.
using Tally = std::array<int, 2>;

// Without both classes, or any count above zero, the intercept is infinite.
absl::Status CheckTallies(const std::vector<Tally>& folds, Family family,
                          Measure measure) {
  if (family != Family::kBinomial && family != Family::kPoisson)
    return absl::OkStatus();
  // Of each side, the folds that it is in and its rows.
  std::array<std::pair<Index, int>, 2> sides{};
  for (const Tally& fold : folds) {
    for (size_t side = 0; side < 2; ++side) {
      sides[side].first += fold[side] > 0 ? 1 : 0;
      sides[side].second += fold[side];
    }
  }
  const auto [spread, rows] =
      family == Family::kPoisson ? sides[1] : std::min(sides[0], sides[1]);
  if (spread >= (measure == Measure::kAuc ? std::ssize(folds) : 2))
    return absl::OkStatus();
  return Invalid(family == Family::kPoisson ? "the target is above zero"
                                            : "one of the two classes is",
                 " in only ", rows, rows == 1 ? " row" : " rows", ", in ",
                 spread, " of the ", folds.size(), " folds; ",
                 measure == Measure::kAuc ? "auc needs it in each"
                                          : "cross-validation needs it in two");
}

}  // namespace

Vector LinearPredictors(const Dataset& data, double intercept,
                        const VectorView& coefficients) {
  Vector sums =
      SumRows(data.columns.topRows(data.columns.rows() - 1), coefficients);
  const SparseColumns& sparse = data.sparse;
  for (Index j = 0; j < sparse.count(); ++j) {
    for (int at = sparse.starts[j]; at < sparse.starts[j + 1]; ++at) {
      sums[sparse.rows[at]] += coefficients[j] * sparse.values[at];
    }
  }
  if (data.offsets.size() > 0) sums += data.offsets;
  return sums.array() + intercept;
}

const char* FaultOfTarget(Family family, double value) {
  if (family == Family::kBinomial && (value < 0 || value > 1))
    return "a binomial target is from 0 to 1";
  if (family == Family::kPoisson && value < 0)
    return "a poisson target cannot be negative";
  if (family == Family::kGamma && value <= 0)
    return "a gamma target must be positive";
  return nullptr;
}

absl::Status CheckDataset(const Dataset& data, Family family, Measure measure) {
  BEZMAP_RETURN_IF_ERROR(CheckMeasure(measure, family));
  BEZMAP_RETURN_IF_ERROR(CheckValues(data, family));
  if (std::ssize(data.folds) != data.rows() ||
      std::ranges::any_of(data.folds, [](int fold) { return fold < 0; })) {
    return Invalid("every row needs a fold, numbered from 0");
  }
  std::vector<Tally> tallies(CountEach(data.folds).size());
  BEZMAP_RETURN_IF_ERROR(CheckFoldCount(std::ssize(tallies)));
  for (Index i = 0; i < data.rows(); ++i) {
    if (data.weights.size() > 0 && data.weights[i] == 0) continue;
    if (data.target()[i] < 1) ++tallies[data.folds[i]][0];
    if (data.target()[i] > 0) ++tallies[data.folds[i]][1];
  }
  if (std::ranges::count(tallies, Tally{}) > 0)
    return Invalid("a fold has no rows");
  return CheckTallies(tallies, family, measure);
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
  const bool ones_are_rare =
      2 * classes.sum() <= static_cast<double>(classes.size());
  for (Index i = 0; i < classes.size(); ++i) {
    if (ones_are_rare ? classes[i] > 0 : classes[i] < 1) ++rare_rows[units[i]];
  }
  std::vector<int> order =
      Random(seed).Permutation(static_cast<int>(unit_sizes.size()));
  // Large units go first, so that the small ones can even the folds out.
  std::ranges::stable_sort(order, std::greater(), [&](int unit) {
    return std::pair(rare_rows[unit], unit_sizes[unit]);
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

}  // namespace bezmap
