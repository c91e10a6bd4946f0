#ifndef BEZMAP_CORE_PROBLEM_RESIDUAL_SCALE_H_
#define BEZMAP_CORE_PROBLEM_RESIDUAL_SCALE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/data/folded_data.h"
#include "core/solver/solver.h"

namespace bezmap {

// The default threshold of a family that has one, in the target's own units,
// from the median absolute deviation of residuals. Those of the training rows
// would vanish on wide data, so these are held out. They come from a short
// elastic-net path, which updates the threshold as it goes.
absl::StatusOr<double> EstimateThreshold(
    const std::shared_ptr<const FoldedData>& data,
    const Solver::Options& options);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_RESIDUAL_SCALE_H_
