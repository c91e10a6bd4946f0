#ifndef BEZMAP_CORE_MODEL_MOMENTS_H_
#define BEZMAP_CORE_MODEL_MOMENTS_H_

#include "core/base/matrix.h"

namespace bezmap {

// Means and centred cross-products of some observations. Sets are only ever
// merged, never subtracted, so an extreme value in one set cannot disturb the
// moments of the others. A constant column's scatter is exactly zero.
class Moments {
 public:
  Moments() = default;

  // `columns` has a row for each variable. Without `cross`, scatter() has one
  // column: each variable's own sum of squares.
  Moments(const MatrixView& columns, bool cross);

  void Merge(const Moments& other);

  double count() const { return count_; }
  const Vector& means() const { return means_; }
  const Matrix& scatter() const { return scatter_; }
  // Standard deviations, in the 1/n form.
  Vector Scales() const;

 private:
  double count_ = 0;
  Vector means_;
  Matrix scatter_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_MOMENTS_H_
