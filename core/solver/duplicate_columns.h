#ifndef BEZMAP_CORE_SOLVER_DUPLICATE_COLUMNS_H_
#define BEZMAP_CORE_SOLVER_DUPLICATE_COLUMNS_H_

#include <vector>

#include "core/base/matrix.h"
#include "core/data/folded_data.h"
#include "core/penalty/regularizer.h"

namespace bezmap {

// Features whose standardized columns are equal or opposite, and are penalized
// alike. The minimum shares their coefficient evenly, but without a ridge only
// epsilon says so, which a rough solve does not notice. So they are solved as
// one.
class DuplicateColumns {
 public:
  DuplicateColumns() = default;
  // On one split's rows, and with its penalties. None are found under groups or
  // a chain.
  DuplicateColumns(const FoldedData& data, int split,
                   const Penalties& penalties);

  bool empty() const { return sets_.empty(); }

  // These keep the predictions. One feature takes each set's coefficients, and
  // then shares them out again.
  void Merge(Regularizer& regularizer, Vector& beta) const;
  void Balance(Vector& beta) const;

  // Whether some columns are all but equal, and yet not balanced. Coordinate
  // descent then crawls between them while it seems to have settled.
  bool has_near_duplicates() const { return has_near_duplicates_; }

 private:
  std::vector<std::vector<int>> sets_;
  Vector signs_;
  bool has_near_duplicates_ = false;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_SOLVER_DUPLICATE_COLUMNS_H_
