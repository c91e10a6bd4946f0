#ifndef BEZMAP_CORE_LOSS_WEIGHTED_GRAM_H_
#define BEZMAP_CORE_LOSS_WEIGHTED_GRAM_H_

#include "absl/functional/function_ref.h"
#include "core/base/matrix.h"

namespace bezmap {

// The lower triangle of F' diag(weights) F, for a fixed F. From one Newton step
// to the next few features come or go, and the rest keep their weight or all
// change it alike, so it is updated where that is cheaper.
class WeightedGram {
 public:
  // add(w, sum) must add F' diag(w) F to `sum`, which has `size` rows.
  const Matrix& Reweigh(Vector weights, Index size,
                        absl::FunctionRef<void(const Vector&, Matrix&)> add);

  bool empty() const { return weights_.size() == 0; }

 private:
  Vector weights_;
  Matrix sum_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_WEIGHTED_GRAM_H_
