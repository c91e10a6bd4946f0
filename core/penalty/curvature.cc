#include "core/penalty/curvature.h"

#include <ranges>
#include <utility>

namespace bezmap {

Vector Curvature::Reduce(const VectorView& on_support) const {
  if (starts.empty()) return on_support;
  Vector reduced(size());
  for (Index b = 0; b < size(); ++b) {
    const Index length = starts[b + 1] - starts[b];
    reduced[b] = basis.segment(starts[b], length)
                     .dot(on_support.segment(starts[b], length));
  }
  return reduced;
}

Vector Curvature::Expand(const Vector& reduced, Index features) const {
  Vector full = Vector::Zero(features);
  if (starts.empty()) {
    full(support) = reduced;
    return full;
  }
  for (Index b = 0; b < size(); ++b) {
    for (int i = starts[b]; i < starts[b + 1]; ++i)
      full[support[i]] = basis[i] * reduced[b];
  }
  return full;
}

Vector Curvature::Times(const Vector& reduced) const {
  Vector product = diagonal.cwiseProduct(reduced);
  for (const Link& link : links) {
    product[link.from] += link.value * reduced[link.to];
    product[link.to] += link.value * reduced[link.from];
  }
  for (const RankOneTerm& term : rank_one_terms) {
    product(term.positions) -=
        term.direction.dot(reduced(term.positions)) * term.direction;
  }
  return product;
}

Vector Curvature::Divide(const Vector& reduced) const {
  Vector result = reduced.cwiseQuotient(diagonal);
  for (const RankOneTerm& term : rank_one_terms) {
    const Vector inverse = InverseOf(term);
    result(term.positions) += inverse.dot(reduced(term.positions)) * inverse;
  }
  return result;
}

ChainSolver::ChainSolver(Vector diagonal,
                         const std::vector<Curvature::Link>& links)
    : pivots_(std::move(diagonal)), links_(links) {
  for (const auto& [from, to, value] : links_)
    pivots_[to] -= value * value / pivots_[from];
}

Vector ChainSolver::Solve(Vector right) const {
  Eliminate(right);
  right.array() /= pivots_.array();
  for (const auto& [from, to, value] : std::views::reverse(links_))
    right[from] -= value * right[to] / pivots_[from];
  return right;
}

}  // namespace bezmap
