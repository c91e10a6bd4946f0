#ifndef BEZMAP_CORE_PLAN_SETTINGS_H_
#define BEZMAP_CORE_PLAN_SETTINGS_H_

#include <cstdint>
#include <optional>

#include "core/bezier/design.h"
#include "core/map/fit/options.h"
#include "core/problem/problem.h"

namespace bezmap {

// What a session is asked for.
struct Settings {
  double tolerance = 0.01;
  // Weights solved for the map, audits included. Selection comes on top.
  int max_samples = 5000;
  uint64_t seed = 0;
  std::optional<double> alpha;  // Restricts the selection, not the map.
  MapOptions map;
  // If set, these weights are solved and no others. It may have no rows.
  std::optional<Matrix> design;
  bool skip_map = false;  // Finish once the selected models are settled.
};

// InvalidArgument names the setting that does not suit the problem.
absl::Status CheckSettings(const Settings& settings, const Problem& problem);

// Where the weights of a problem without penalties come from.
struct Sampling {
  // If unset, the session chooses them as it goes.
  std::optional<DesignKind> design;
  bool leases = true;  // If not, it is only sent pairs.
};

// The default. A degree and a budget together ask for the design of least risk.
absl::StatusOr<Sampling> ChooseSampling(const Problem& problem,
                                        std::optional<FitMethod> method,
                                        const FitOptions& fit,
                                        std::optional<int> budget);

// Sets the design of `settings`, whose other members must be set. `grid` has
// the sizes of an elastic-net grid.
absl::Status ApplySampling(const Sampling& sampling, DesignOptions grid,
                           const Problem& problem, Settings& settings);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_SETTINGS_H_
