#ifndef BEZMAP_CORE_LOSS_COVARIANCE_LOSS_H_
#define BEZMAP_CORE_LOSS_COVARIANCE_LOSS_H_

#include <optional>

#include "core/base/matrix.h"
#include "core/data/folded_data.h"

namespace bezmap {

// How many neighbouring folds share one matrix of cross-products in
// MakeCovarianceLoss. Empty if even the fewest matrices take too much memory.
std::optional<Index> FoldsPerCovariance(const FoldedData& data);

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_COVARIANCE_LOSS_H_
