#ifndef BEZMAP_CORE_DATA_MOMENTS_H_
#define BEZMAP_CORE_DATA_MOMENTS_H_

#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/matrix.h"

namespace bezmap {

// Weighted means and centred cross-products of some observations. Sets are only
// ever merged, never subtracted, so an extreme value in one set cannot disturb
// the moments of the others. A constant column's scatter is exactly zero.
struct Moments {
  double weight = 0;
  Vector means;
  // Square or, with one column, each variable's own sum of squares.
  Matrix scatter;

  // `columns` has a row for each variable. Some weight must be positive.
  static Moments Of(const MatrixView& columns, const VectorView& weights);
  // With cross-products, of those variables and then `more`.
  static Moments Crossed(const MatrixView& columns, const MatrixView& more,
                         const VectorView& weights);

  void Merge(const Moments& other);
  // Standard deviations, in the 1/n form, of variables that were measured from
  // `origins`. One that varies by rounding alone gets 0.
  Vector Scales(const Vector& origins) const;
};

// Calls visit with the moments of all the parts, and then of all but each.
void ForEachSplit(const std::vector<Moments>& parts,
                  absl::FunctionRef<void(const Moments&)> visit);

}  // namespace bezmap

#endif  // BEZMAP_CORE_DATA_MOMENTS_H_
