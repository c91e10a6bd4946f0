#include "core/solver/working_set.h"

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
double FindCut(const Vector& violation, Index rank) {
  const Index stride = 1 + violation.size() / kSampled;
  std::vector<double> values;
  for (Index j = 0; j < violation.size(); j += stride)
    values.push_back(violation[j]);
  const double floor =
      Ranked(values, std::min(4 + 3 * rank / (2 * stride), std::ssize(values)));
  values.clear();
  std::ranges::copy_if(violation, std::back_inserter(values),
                       [&](double value) { return value >= floor; });
  if (std::ssize(values) < rank)
    values.assign(violation.begin(), violation.end());
  return Ranked(std::move(values), rank);
}

}  // namespace

std::vector<int> ChooseWorkingSet(const Vector& violation) {
  const Index size = violation.size();
  const Index active = (violation.array() == kInfinity).count();
  const Index violators = (violation.array() > 0).count() - active;
  const Index wanted =
      active + std::min(2 * violators + active / 2 + 8,
                        std::max(4 * active, 2 * kSmallProblem));
  const bool all =
      size <= kSmallProblem || wanted >= size || active + violators == size;
  const double cut = all ? -kInfinity : FindCut(violation, wanted);
  std::vector<int> features;
  for (int j = 0; j < size; ++j) {
    if (!(violation[j] < cut)) features.push_back(j);
  }
  return features;
}

}  // namespace bezmap
