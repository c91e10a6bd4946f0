#ifndef BEZMAP_EMBEDDED_TUNING_H_
#define BEZMAP_EMBEDDED_TUNING_H_

#include "absl/status/statusor.h"
#include "bezmap/v1/local.pb.h"
#include "client/tuning.h"

namespace bezmap {

// Reads the request's frame as `tune` reads a file.
absl::StatusOr<TuningRequest> PrepareTuning(const v1::TuneRequest& request);

}  // namespace bezmap

#endif  // BEZMAP_EMBEDDED_TUNING_H_
