#ifndef BEZMAP_CORE_TUNE_H_
#define BEZMAP_CORE_TUNE_H_

#include <memory>
#include <stop_token>

#include "absl/status/statusor.h"
#include "core/data/folds.h"
#include "core/map/map.h"
#include "core/plan/settings.h"
#include "core/problem/selection.h"
#include "core/problem/spec.h"

namespace bezmap {

struct TuneOptions {
  // The family and the penalties. Features without names are x0, x1 and so on.
  RegressionSpec problem;
  Settings settings;
  int folds = kDefaultFolds;  // Unless the data has its own.
};

struct TuneResult {
  Selection selected;              // Exact, and in the data's units.
  std::shared_ptr<const Map> map;  // For AnswerAt. Null with skip_map.
  double error = kInfinity;        // The map's.
  bool converged = false;
};

// Tunes a penalized regression in this process, on the pool's threads. Moved
// into the call, the data is never copied.
//
// InvalidArgument: the data or the options are wrong, as it says.
// Cancelled: `stop` was requested; solves that had begun are finished first.
// Internal: a solve did not converge.
absl::StatusOr<TuneResult> Tune(Dataset data, TuneOptions options = {},
                                const std::stop_token& stop = {});

// The same for a row of `x` for each observation, which is copied once.
absl::StatusOr<TuneResult> Tune(const MatrixView& x, const VectorView& y,
                                TuneOptions options = {},
                                const std::stop_token& stop = {});

}  // namespace bezmap

#endif  // BEZMAP_CORE_TUNE_H_
