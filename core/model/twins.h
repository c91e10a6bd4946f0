#ifndef BEZMAP_CORE_MODEL_TWINS_H_
#define BEZMAP_CORE_MODEL_TWINS_H_

#include <vector>

#include "core/base/matrix.h"
#include "core/model/folded_data.h"
#include "core/model/penalty.h"

namespace bezmap {

// Features whose standardized columns are equal or opposite, and are penalized
// alike. The minimum shares their coefficient evenly, but without a ridge only
// epsilon says so, which a rough solve does not notice.
class Twins {
 public:
  Twins() = default;
  // `penalties` are for all rows. None are found under groups or a chain.
  Twins(const FoldedData& data, const Penalties& penalties);

  // Keeps the predictions, and never raises the objective.
  void Balance(Vector& beta) const;

  // Whether some columns are all but equal, and yet not balanced. Coordinate
  // descent then crawls between them while it seems to have settled.
  bool has_lookalikes() const { return has_lookalikes_; }

 private:
  std::vector<std::vector<int>> sets_;
  Vector signs_;
  bool has_lookalikes_ = false;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_TWINS_H_
