#ifndef BEZMAP_CORE_MODEL_LOSS_H_
#define BEZMAP_CORE_MODEL_LOSS_H_

#include <memory>
#include <vector>

#include "core/base/matrix.h"
#include "core/model/hessian.h"

namespace bezmap {

// How a set of training rows was standardized. A scale of 0 marks a constant
// column, which standardizes to zeros.
struct ColumnScales {
  Vector means;
  Vector scales;
  double target_mean = 0;
};

// A convex loss on one set of training rows, as a function of the coefficients
// of its standardized columns. Immutable, and so thread-safe.
class Loss {
 public:
  virtual ~Loss() = default;

  virtual const ColumnScales& columns() const = 0;
  virtual double Value(const Vector& beta) const = 0;
  virtual Vector Gradient(const Vector& beta) const = 0;
  virtual Hessian HessianOn(const std::vector<int>& features) const = 0;

  // The mean error, in the target's own units, on the rows that were left out.
  virtual double HeldOutError(const Vector& beta) const = 0;
};

// The losses that one cross-validated solve needs.
struct LossSet {
  std::unique_ptr<const Loss> whole;
  std::vector<std::unique_ptr<const Loss>> folds;  // Each without its fold.
  // The target was divided by this in all of them.
  double target_scale = 1;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_LOSS_H_
