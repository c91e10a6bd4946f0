#include "core/model/working_set.h"

#include <algorithm>
#include <functional>

namespace bezmap {
namespace {

// Up to this many features, choosing among them costs more than it saves.
constexpr Index kSmallProblem = 32;
// The values that are sampled to guess where the cut falls.
constexpr Index kSampled = 256;

// The rank-th greatest value, counted from 1.
double Ranked(std::vector<double> values, Index rank) {
  std::nth_element(values.begin(), values.begin() + rank - 1, values.end(),
                   std::greater());
  return values[rank - 1];
}

// The same, quickly where the rank is small.
double FindCut(const Vector& excess, Index rank) {
  const Index stride = 1 + excess.size() / kSampled;
  std::vector<double> values;
  for (Index j = 0; j < excess.size(); j += stride) values.push_back(excess[j]);
  const double floor =
      Ranked(values, std::min(4 + 3 * rank / (2 * stride), std::ssize(values)));
  values.clear();
  std::ranges::copy_if(excess, std::back_inserter(values),
                       [&](double value) { return value >= floor; });
  if (std::ssize(values) < rank) values.assign(excess.begin(), excess.end());
  return Ranked(std::move(values), rank);
}

}  // namespace

std::vector<int> ChooseWorkingSet(const Vector& excess) {
  const Index size = excess.size();
  const Index active = (excess.array() == kInfinity).count();
  const Index violators = (excess.array() > 0).count() - active;
  const Index wanted =
      active + std::min(2 * violators + active / 2 + 8,
                        std::max(4 * active, 2 * kSmallProblem));
  const bool all =
      size <= kSmallProblem || wanted >= size || active + violators == size;
  const double cut = all ? -kInfinity : FindCut(excess, wanted);
  std::vector<int> features;
  for (int j = 0; j < size; ++j) {
    if (!(excess[j] < cut)) features.push_back(j);
  }
  return features;
}

}  // namespace bezmap
