#include "core/data/splits.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/status.h"

namespace bezmap {
namespace {

// Splits hold a number for each row.
constexpr Index kMaxSplitValues = 250'000'000;
// A random share is made of this many folds.
constexpr int kShares = 100;

absl::Status StartSplits(Index count, Dataset& data) {
  BEZMAP_RETURN_IF_ERROR(CheckFoldCount(std::max<Index>(count, 2)));
  if (count * data.rows() > kMaxSplitValues)
    return Invalid(count, " splits of ", data.rows(),
                   " rows are too many; their product may be ",
                   kMaxSplitValues);
  data.splits.setOnes(count, data.rows());
  return absl::OkStatus();
}

// The times of the rows that have weight, in ascending order.
std::vector<double> SortedTimes(const Vector& times, const Dataset& data) {
  std::vector<double> sorted;
  for (Index i = 0; i < data.rows(); ++i) {
    if (data.weights.size() == 0 || data.weights[i] > 0)
      sorted.push_back(times[i]);
  }
  std::ranges::sort(sorted);
  return sorted;
}

int CountUnits(const std::vector<int>& units, const Dataset& data) {
  std::set<Index> seen;
  for (Index i = 0; i < data.rows() && std::ssize(seen) < kMaxFolds; ++i) {
    if (data.weights.size() == 0 || data.weights[i] > 0)
      seen.insert(units.empty() ? i : units[i]);
  }
  return static_cast<int>(seen.size());
}

}  // namespace

absl::Status RepeatFolds(const std::vector<int>& units, const Folding& folding,
                         int repeats, Dataset& data) {
  const Index folds = folding.folds.value_or(kDefaultFolds);
  BEZMAP_RETURN_IF_ERROR(CheckFoldCount(folds));
  BEZMAP_RETURN_IF_ERROR(StartSplits(folds * repeats, data));
  // Far apart, so that neighbouring seeds share no deal.
  constexpr uint64_t kSeedStride = uint64_t{1} << 32U;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    BEZMAP_RETURN_IF_ERROR(DealFolds(
        units,
        {folding.folds, folding.seed + repeat * kSeedStride, folding.stratum},
        data));
    for (Index i = 0; i < data.rows(); ++i)
      data.splits(repeat * folds + data.folds[i], i) = Dataset::kHeldOut;
  }
  data.folds.assign(data.rows(), 0);
  return absl::OkStatus();
}

absl::Status ChainForward(const Vector& times, int blocks, Dataset& data) {
  BEZMAP_RETURN_IF_ERROR(CheckFoldCount(blocks));
  BEZMAP_RETURN_IF_ERROR(StartSplits(blocks, data));
  const std::vector<double> sorted = SortedTimes(times, data);
  std::vector<double> distinct = sorted;
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  if (std::ssize(distinct) <= blocks)
    return Invalid("there are only ", distinct.size(), " different times for ",
                   blocks, " folds and a first training set; lower --folds");
  const Index size = std::ssize(sorted) / (blocks + 1);
  double end = kInfinity;
  for (Index block = blocks - 1, next = std::ssize(distinct); block >= 0;
       --block) {
    const double wanted = sorted[sorted.size() - (blocks - block) * size];
    // Each block, and the first training set, needs a time of its own.
    next = std::clamp<Index>(
        std::ranges::lower_bound(distinct, wanted) - distinct.begin(),
        block + 1, next - 1);
    const double begin = distinct[next];
    for (Index i = 0; i < data.rows(); ++i) {
      if (times[i] >= begin)
        data.splits(block, i) = times[i] < end ? Dataset::kHeldOut : 0;
    }
    end = begin;
  }
  data.folds.assign(data.rows(), 0);
  return absl::OkStatus();
}

absl::Status HoldOut(double share, const Vector& times,
                     const std::vector<int>& units, const Folding& folding,
                     Dataset& data) {
  if (!(share > 0 && share < 1))
    return Invalid("the held-out share is ", share,
                   " but must be between 0 and 1");
  BEZMAP_RETURN_IF_ERROR(StartSplits(1, data));
  const std::vector<double> sorted =
      times.size() > 0 ? SortedTimes(times, data) : std::vector<double>();
  if (!sorted.empty()) {
    const auto held = static_cast<size_t>(
        std::ceil(share * static_cast<double>(sorted.size())));
    data.splits.row(0) =
        (times.array() >= sorted[sorted.size() - held])
            .select(Dataset::kHeldOut, Vector::Ones(data.rows()));
    return absl::OkStatus();
  }
  const int folds = std::clamp(CountUnits(units, data), 2, kShares);
  BEZMAP_RETURN_IF_ERROR(
      DealFolds(units, {folds, folding.seed, folding.stratum}, data));
  // Spread over the folds, since the first ones get what does not divide.
  for (Index i = 0; i < data.rows(); ++i) {
    if (std::lround(share * (data.folds[i] + 1)) >
        std::lround(share * data.folds[i]))
      data.splits(0, i) = Dataset::kHeldOut;
  }
  return absl::OkStatus();
}

absl::Status CutSingleSplit(const std::vector<int>& units,
                            const Folding& folding, Dataset& data) {
  const Vector roles = data.splits.row(0);
  Dataset held{.targets = data.targets,
               .weights = (roles.array() < 0).cast<double>()};
  if (data.weights.size() > 0) held.weights.array() *= data.weights.array();
  const int parts =
      std::min(CountUnits(units, held), folding.folds.value_or(kDefaultFolds));
  if (parts < 2)
    return Invalid("the held-out set needs at least two ",
                   units.empty() ? "rows" : "groups of rows");
  BEZMAP_RETURN_IF_ERROR(
      DealFolds(units, {parts, folding.seed, folding.stratum}, held));
  BEZMAP_RETURN_IF_ERROR(StartSplits(parts, data));
  data.splits.rowwise() = roles.cwiseMax(0).transpose();
  for (Index i = 0; i < data.rows(); ++i) {
    if (roles[i] < 0) data.splits(held.folds[i], i) = Dataset::kHeldOut;
  }
  data.folds.assign(data.rows(), 0);
  return absl::OkStatus();
}

}  // namespace bezmap
