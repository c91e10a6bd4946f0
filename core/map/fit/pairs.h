#ifndef BEZMAP_CORE_MAP_FIT_PAIRS_H_
#define BEZMAP_CORE_MAP_FIT_PAIRS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/map/fit/fit.h"

namespace bezmap {

// Fits samples that no audit will check, as `options` say: one simplex or,
// where the options leave it open and that predicts better, a mesh. The map's
// errors average the held-out error, and it knows where it is far from any
// sample.
absl::StatusOr<MapFit> FitPairs(const std::shared_ptr<const Problem>& problem,
                                const Samples& samples,
                                const MapOptions& options);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_FIT_PAIRS_H_
