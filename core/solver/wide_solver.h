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
#include "core/solver/summary.h"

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

  // `data` must suit FloatColumns, and both must outlive this.
  WideSolver(const FoldedData& data, const Family& family)
      : data_(data), family_(family), columns_(data) {}

  // Jobs share passes over the data. `hint` is the loss's gradient near their
  // starting points, or empty.
  void Run(std::span<Job> jobs, double accuracy, const Vector& hint,
           SolveSummary& summary) const;

 private:
  const FoldedData& data_;
  const Family& family_;
  FloatColumns columns_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_SOLVER_WIDE_SOLVER_H_
