#ifndef BEZMAP_CORE_DATA_FEATURES_H_
#define BEZMAP_CORE_DATA_FEATURES_H_

#include <memory>
#include <utility>
#include <vector>

#include "core/base/matrix.h"
#include "core/data/dataset.h"
#include "core/data/moments.h"

namespace bezmap {

// Neighbouring observations.
struct Range {
  Index begin = 0;
  Index size = 0;

  Index end() const { return begin + size; }
};

// The matrix X, dense or sparse. Each column is stored less its origin, a value
// near its middle, so that products keep their precision. Vectors given as
// pointers have an entry for each observation. Immutable.
class Features {
 public:
  virtual ~Features() = default;

  const Vector& origin() const { return origin_; }
  Index count() const { return origin_.size(); }
  // A row for each feature; null if sparse.
  virtual const Matrix* dense() const = 0;
  // Null if dense.
  virtual const SparseColumns* sparse() const { return nullptr; }

  // x_j . vector.
  virtual double Dot(int j, const double* vector) const = 0;
  // vector += factor * weights * x_j, entry by entry.
  virtual void AddWeighted(int j, double factor, const double* weights,
                           double* vector) const = 0;
  // The weighted sums of x_j and of its squares.
  virtual std::pair<double, double> Sums(int j,
                                         const double* weights) const = 0;
  // Writes range.size entries of x_j.
  virtual void Copy(int j, Range range, double* out) const = 0;

  // Row k is X times row k of `coefficients`, on the observations in `range`.
  virtual Matrix Combine(const Matrix& coefficients, Range range) const = 0;
  // Row k is X' times row k of `vectors`.
  virtual Matrix Correlate(const Matrix& vectors) const = 0;
  // Without cross-products.
  virtual Moments MomentsOn(Range range, const Vector& weights) const = 0;

 protected:
  Vector origin_;
};

// These put observation order[i] in place i. `columns` is Dataset::dense.
// Unless `shifted`, every origin is zero.
std::unique_ptr<const Features> MakeDenseFeatures(Matrix columns,
                                                  const std::vector<int>& order,
                                                  bool shifted);
std::unique_ptr<const Features> MakeSparseFeatures(
    SparseColumns columns, const std::vector<int>& order, bool shifted);

// A median of three of the values, which one extreme value cannot move.
double OriginOf(const VectorView& values);

}  // namespace bezmap

#endif  // BEZMAP_CORE_DATA_FEATURES_H_
