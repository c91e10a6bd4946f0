#include "core/base/arrow_system.h"

namespace bezmap {

void ArrowSystem::Add(int equation, double pivot, std::span<const Entry> row) {
  definite_ = definite_ && pivot > 0;
  for (const Entry& entry : row) {
    const double ratio = entry.value / pivot;
    ratios_.push_back({entry.place, ratio});
    for (const Entry& other : row)
      schur_(entry.place, other.place) -= ratio * other.value;
  }
  rows_.push_back({equation, pivot, ratios_.size() - row.size(), row.size()});
}

std::optional<Vector> ArrowSystem::Solve(Vector right) const {
  const std::optional<Cholesky> factor = Factor();
  if (!factor) return std::nullopt;
  Vector corner = right(in_corner_);
  for (const Row& row : rows_) {
    for (const Entry& ratio : RatiosOf(row))
      corner[ratio.place] -= ratio.value * right[row.equation];
  }
  corner = factor->Solve(std::move(corner));
  right(in_corner_) = corner;
  for (const Row& row : rows_) {
    right[row.equation] /= row.pivot;
    for (const Entry& ratio : RatiosOf(row))
      right[row.equation] -= ratio.value * corner[ratio.place];
  }
  return right;
}

std::optional<Vector> ArrowSystem::DiagonalOfInverse() const {
  const std::optional<Cholesky> factor = Factor();
  if (!factor) return std::nullopt;
  // This times its transpose is inverse(S).
  const Matrix root = factor->InverseLower().transpose();
  Vector diagonal(in_corner_.size() + rows_.size());
  diagonal(in_corner_) = root.rowwise().squaredNorm();
  Vector sum(root.cols());
  for (const Row& row : rows_) {
    sum.setZero();
    for (const Entry& ratio : RatiosOf(row))
      sum += ratio.value * root.row(ratio.place);
    diagonal[row.equation] = 1 / row.pivot + sum.squaredNorm();
  }
  return diagonal;
}

}  // namespace bezmap
