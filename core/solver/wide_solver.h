#ifndef BEZMAP_CORE_SOLVER_WIDE_SOLVER_H_
#define BEZMAP_CORE_SOLVER_WIDE_SOLVER_H_

#include <memory>
#include <span>
#include <vector>

#include "core/data/folded_data.h"
#include "core/loss/family.h"
#include "core/loss/loss.h"
#include "core/penalty/regularizer.h"
#include "core/solver/float_columns.h"

namespace bezmap {

// Gets near a minimum quickly where there are about as many features as rows,
// or more, and plain coordinate descent crawls. It alternates RowMultipliers'
// updates with sweeps over the features, in random order and single precision
// (compare Manoel et al. 2015, "Swept approximate message passing for sparse
// estimation"). It proves nothing and may fail, so ProximalNewton stands behind
// it. Immutable, and so thread-safe.
class WideSolver {
 public:
  // As far as single precision goes.
  static constexpr double kBestAccuracy = 1e-5;

  struct Job {
    const Regularizer* regularizer;  // Without a chain.
    Iterate* point;              // Its coefficients and intercept are moved.
    bool needs_gradient = true;  // Whether that will be evaluated there.
    // Set if the point's relative error seems to be within the accuracy.
    bool settled = false;
  };

  // Null for data that it does not suit.
  static std::unique_ptr<const WideSolver> Create(
      std::shared_ptr<const FoldedData> data, RowLoss loss);

  WideSolver(std::shared_ptr<const FoldedData> data, RowLoss loss);

  // Jobs share passes over the data. `hint` is the loss's gradient near their
  // starting points, or empty.
  void Run(std::span<Job> jobs, double accuracy, const Vector& hint) const;

 private:
  std::shared_ptr<const FoldedData> data_;
  RowLoss loss_;
  FloatColumns columns_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_SOLVER_WIDE_SOLVER_H_
