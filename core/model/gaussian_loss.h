#ifndef BEZMAP_CORE_MODEL_GAUSSIAN_LOSS_H_
#define BEZMAP_CORE_MODEL_GAUSSIAN_LOSS_H_

#include <vector>

#include "core/model/dataset.h"
#include "core/model/loss.h"

namespace bezmap {

// ||y - X beta||^2 / 2n on all rows and without each fold, with X standardized
// and y centred on the training rows. With `scale_target`, y is also divided by
// its standard deviation over all rows. `fold_sizes` are CheckedFoldSizes.
LossSet MakeGaussianLosses(Dataset data, const std::vector<int>& fold_sizes,
                           bool scale_target);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_GAUSSIAN_LOSS_H_
