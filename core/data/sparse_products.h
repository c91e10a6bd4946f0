#ifndef BEZMAP_CORE_DATA_SPARSE_PRODUCTS_H_
#define BEZMAP_CORE_DATA_SPARSE_PRODUCTS_H_

#include <optional>
#include <vector>

#include "core/base/matrix.h"
#include "core/data/folded_data.h"

namespace bezmap {

// The weighted means of the products of variables, on each split's training
// rows. The variables are the sparse features, and then the targets. They are
// not centred, so two that share no row have no entry, as with the levels of
// one text column. As in Moments, sums of folds are added and never subtracted.
struct SparseProducts {
  struct Split {
    Vector means;
    std::vector<double> values;  // For each entry.
  };

  // Empty if there would be more than `most_entries`. Unless that is 0, `data`
  // must have folds and sparse features.
  static std::optional<SparseProducts> Of(const FoldedData& data,
                                          Index most_entries);

  // What each variable is measured from, so that its mean is not large beside
  // its spread. Zero for one that is mostly zero, and without an intercept.
  Vector origins;
  // Variable j's entries are those from starts[j] to starts[j + 1]. They are
  // its products with these partners, which ascend.
  std::vector<int> starts = {0};
  std::vector<int> partners;
  std::vector<Split> splits;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_DATA_SPARSE_PRODUCTS_H_
