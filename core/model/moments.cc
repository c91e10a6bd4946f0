#include "core/model/moments.h"

#include "core/base/linear.h"

namespace bezmap {

Moments::Moments(const MatrixView& columns, bool cross)
    : count_(static_cast<double>(columns.cols())) {
  // Measuring from the first value keeps a constant's mean exact.
  Matrix centred = columns.colwise() - columns.col(0);
  const Vector shifts = centred.rowwise().mean();
  centred.colwise() -= shifts;
  means_ = columns.col(0) + shifts;
  scatter_ =
      cross ? RowProducts(centred) : Matrix(centred.rowwise().squaredNorm());
}

// Chan, Golub and LeVeque 1979, "Updating formulae and a pairwise algorithm
// for computing sample variances".
void Moments::Merge(const Moments& other) {
  if (other.count_ == 0) return;
  if (count_ == 0) {
    *this = other;
    return;
  }
  const double share = other.count_ / (count_ + other.count_);
  const Vector gap = other.means_ - means_;
  scatter_ += other.scatter_;
  if (scatter_.cols() == 1) {
    scatter_ += count_ * share * gap.cwiseAbs2();
  } else {
    scatter_ += count_ * share * gap.lazyProduct(gap.transpose());
  }
  means_ += share * gap;
  count_ += other.count_;
}

Vector Moments::Scales() const {
  const Vector squares =
      scatter_.cols() == 1 ? Vector(scatter_) : Vector(scatter_.diagonal());
  return (squares / count_).cwiseSqrt();
}

}  // namespace bezmap
