#ifndef BEZMAP_CORE_SOLVER_FLOAT_COLUMNS_H_
#define BEZMAP_CORE_SOLVER_FLOAT_COLUMNS_H_

#include <span>

#include "absl/functional/function_ref.h"
#include "core/base/float_kernels.h"
#include "core/base/matrix.h"
#include "core/data/folded_data.h"
#include "hwy/aligned_allocator.h"

namespace bezmap {

// Zeros at first, aligned and padded as the float kernels need them.
class Floats {
 public:
  explicit Floats(Index size);

  Index padded_size() const { return padded_size_; }
  float* data() { return values_.get(); }
  const float* data() const { return values_.get(); }
  Eigen::Map<Eigen::ArrayXf> array() { return {data(), size_}; }
  Eigen::Map<const Eigen::ArrayXf> array() const { return {data(), size_}; }

 private:
  Index size_;
  Index padded_size_;
  hwy::AlignedFreeUniquePtr<float[]> values_;
};

// A copy of dense features in single precision, each divided by its scale on
// all rows. Twice as many fit in the cache, and in a register. Immutable.
class FloatColumns {
 public:
  // Whether the features are dense, and vary on every fold within the range of
  // floats.
  static bool CanHold(const FoldedData& data);

  explicit FloatColumns(const FoldedData& data);

  const float* Column(Index j) const { return values_.data() + j * stride_; }

  // Calls visit(k, X' vectors[k]) for each vector.
  void Correlate(
      std::span<const Floats* const> vectors,
      absl::FunctionRef<void(Index, const Eigen::VectorXf&)> visit) const;

 private:
  Index count_;
  Index stride_;
  Floats values_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_SOLVER_FLOAT_COLUMNS_H_
