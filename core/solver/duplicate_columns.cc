#include "core/solver/duplicate_columns.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <span>
#include <utility>

#include "core/base/random.h"

namespace bezmap {
namespace {

// Columns are compared by this many random projections, of about unit size.
constexpr Index kProjections = 8;
// Allows for copies in other units that were rounded to six digits.
constexpr double kAlike = 1e-5;
// A correlation of about 0.999, and how many neighbours are searched for it.
constexpr double kNearlyAlike = 0.04;
constexpr size_t kMaxNeighbours = 300;

// A row for each feature.
Matrix Project(const FoldedData& data, int split) {
  const Vector shares = data.RowWeights(split);
  Random random(0);
  Matrix directions(kProjections, data.rows());
  for (auto direction : directions.rowwise()) {
    for (Index i = 0; i < data.rows(); ++i)
      direction[i] = (2 * random.Uniform() - 1) * std::sqrt(shares[i]);
    if (data.has_intercept) direction -= direction.sum() * shares.transpose();
  }
  return data.splits[split].inverse_scales.asDiagonal() *
         data.features->Correlate(directions).transpose();
}

}  // namespace

DuplicateColumns::DuplicateColumns(const FoldedData& data, int split,
                                   const Penalties& penalties) {
  const bool separate =
      penalties.chain.empty() &&
      std::ranges::none_of(penalties.terms, &PenaltyTerm::needs_groups);
  const int count = penalties.predictors;
  Matrix marks = Project(data, split);
  signs_ = marks.col(0).cwiseSign();
  marks = signs_.asDiagonal() * marks;
  const auto are_within = [&](double gap, int j, int k) {
    for (Index i = kProjections - 1; i >= 0; --i) {
      if (!(std::abs(marks(j, i) - marks(k, i)) < gap)) return false;
    }
    return true;
  };
  const auto are_duplicates = [&](int j, int k) {
    const bool bounded = penalties.lower.size() > 0;
    const auto bounds = [&](int i) {
      return signs_[i] > 0 ? std::pair(penalties.lower[Index{i} * count],
                                       penalties.upper[Index{i} * count])
                           : std::pair(-penalties.upper[Index{i} * count],
                                       -penalties.lower[Index{i} * count]);
    };
    return separate && are_within(kAlike, j, k) &&
           penalties.factors[Index{j} * count] ==
               penalties.factors[Index{k} * count] &&
           std::abs(penalties.units[Index{j} * count] /
                        penalties.units[Index{k} * count] -
                    1) < 1e-12 &&
           (!bounded || bounds(j) == bounds(k));
  };
  std::vector<int> order(marks.rows());
  std::ranges::iota(order, 0);
  std::erase_if(order, [&](int j) { return !(marks(j, 0) > 0); });
  std::ranges::stable_sort(order, {}, [&](int j) { return marks(j, 0); });
  for (const int j : order) {
    const auto near =
        std::span(sets_).last(std::min(sets_.size(), kMaxNeighbours));
    std::vector<int>* own = nullptr;
    for (std::vector<int>& set : std::views::reverse(near)) {
      const double apart = marks(j, 0) - marks(set[0], 0);
      if (own != nullptr ||
          apart >= (has_near_duplicates_ ? kAlike : kNearlyAlike))
        break;
      if (apart < kAlike && are_duplicates(j, set[0])) {
        own = &set;
      } else if (are_within(kNearlyAlike, j, set[0])) {
        has_near_duplicates_ = true;
      }
    }
    (own != nullptr ? *own : sets_.emplace_back()).push_back(j);
  }
  std::erase_if(sets_, [](const auto& set) { return set.size() == 1; });

  // From columns to each predictor's coefficients.
  signs_ = Repeat(signs_, count);
  for (const std::vector<int>& columns : std::exchange(sets_, {})) {
    for (int k = 0; k < count; ++k) {
      for (int& j : sets_.emplace_back(columns)) j = j * count + k;
    }
  }
}

void DuplicateColumns::Merge(Regularizer& regularizer, Vector& beta) const {
  for (const std::vector<int>& set : sets_) {
    regularizer.Merge(set);
    double sum = 0;
    for (const int j : set) sum += signs_[j] * std::exchange(beta[j], 0);
    beta[set[0]] = signs_[set[0]] * sum;
  }
}

void DuplicateColumns::Balance(Vector& beta) const {
  for (const std::vector<int>& set : sets_) {
    double sum = 0;
    for (const int j : set) sum += signs_[j] * beta[j];
    for (const int j : set)
      beta[j] = signs_[j] * sum / static_cast<double>(set.size());
  }
}

}  // namespace bezmap
