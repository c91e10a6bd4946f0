#ifndef BEZMAP_PROTO_FIT_SETTINGS_H_
#define BEZMAP_PROTO_FIT_SETTINGS_H_

#include "absl/status/status.h"
#include "bezmap/v1/spec.pb.h"
#include "core/bezier/design.h"
#include "core/plan/plan.h"
#include "core/problem/problem.h"

namespace bezmap {

// Checks `fit`, fills in its method and design, and sets them in `settings`.
// `has_budget` says whether the spec gave max_samples itself.
absl::Status ParseFitSettings(v1::FitSettings& fit, const Problem& problem,
                              bool has_budget, Settings& settings);

// For a design that is a fixed list of weights.
DesignKind FromProto(v1::FitSettings::Design design);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_FIT_SETTINGS_H_
