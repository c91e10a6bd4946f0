#include "core/loss/weighted_gram.h"

#include <utility>

namespace bezmap {

const Matrix& WeightedGram::Reweigh(
    Vector weights, Index size,
    absl::FunctionRef<void(const Vector&, Matrix&)> add) {
  if (!empty()) {
    Index kept = 0;
    weights.cwiseProduct(weights_).maxCoeff(&kept);
    const double scale =
        weights[kept] * weights_[kept] > 0 ? weights[kept] / weights_[kept] : 0;
    const Vector change = weights - scale * weights_;
    const Vector real =
        (change.array().abs() > 1e-13 * weights.array()).select(change, 0);
    if ((real.array() != 0).count() < (weights.array() != 0).count()) {
      sum_ *= scale;
      add(real, sum_);
      weights_ = std::move(weights);
      return sum_;
    }
  }
  sum_.setZero(size, size);
  add(weights, sum_);
  weights_ = std::move(weights);
  return sum_;
}

}  // namespace bezmap
