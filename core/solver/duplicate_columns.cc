#include "core/solver/duplicate_columns.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <span>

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
Matrix Project(const FoldedData& data) {
  const Vector shares = data.RowWeights(0);
  Random random(0);
  Matrix directions(kProjections, data.rows());
  for (auto direction : directions.rowwise()) {
    for (Index i = 0; i < data.rows(); ++i)
      direction[i] = (2 * random.Uniform() - 1) * std::sqrt(shares[i]);
    direction -= direction.sum() * shares.transpose();
  }
  return data.splits[0].inverse_scales.asDiagonal() *
         data.features->Correlate(directions).transpose();
}

}  // namespace

DuplicateColumns::DuplicateColumns(const FoldedData& data,
                                   const Penalties& penalties) {
  const bool separate =
      penalties.chain.empty() &&
      std::ranges::none_of(penalties.terms, &PenaltyTerm::needs_groups);
  Matrix marks = Project(data);
  signs_ = marks.col(0).cwiseSign();
  marks = signs_.asDiagonal() * marks;
  const auto gap = [&](int j, int k) {
    return (marks.row(j) - marks.row(k)).cwiseAbs().maxCoeff();
  };
  const auto are_duplicates = [&](int j, int k) {
    const bool bounded = penalties.lower.size() > 0;
    const auto bounds = [&](int i) {
      return signs_[i] > 0
                 ? std::pair(penalties.lower[i], penalties.upper[i])
                 : std::pair(-penalties.upper[i], -penalties.lower[i]);
    };
    return separate && gap(j, k) < kAlike &&
           penalties.factors[j] == penalties.factors[k] &&
           std::abs(penalties.units[j] / penalties.units[k] - 1) < 1e-12 &&
           (!bounded || bounds(j) == bounds(k));
  };
  std::vector<int> order(marks.rows());
  std::iota(order.begin(), order.end(), 0);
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
      } else if (gap(j, set[0]) < kNearlyAlike) {
        has_near_duplicates_ = true;
      }
    }
    (own != nullptr ? *own : sets_.emplace_back()).push_back(j);
  }
  std::erase_if(sets_, [](const auto& set) { return set.size() == 1; });
}

void DuplicateColumns::Balance(Vector& beta) const {
  for (const std::vector<int>& set : sets_)
    beta(set) = beta(set).cwiseProduct(signs_(set)).mean() * signs_(set);
}

}  // namespace bezmap
