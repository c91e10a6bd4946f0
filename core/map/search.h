#ifndef BEZMAP_CORE_MAP_SEARCH_H_
#define BEZMAP_CORE_MAP_SEARCH_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/map/candidates.h"
#include "core/map/map.h"
#include "core/model/sample.h"
#include "core/model/selection.h"

// Finds the models that the selection rules ask for. The map only proposes
// where to look; a bounded number of real solves settles each choice.

namespace bezmap {

// What the search remembers between its rounds.
struct SearchState {
  // A pattern search for the least value of one figure.
  struct Descent {
    double step = 0;  // In the chart.
    double best = kInfinity;
  };

  int descent_rounds = 0;
  Descent validation;
  Descent aicc;
  // Then the 1se model, by bracketing along these mixes of the penalties.
  int bracket_rounds = 0;
  std::vector<Vector> mixes;
};

// The next weights to solve, given all that are solved; none once it is done.
std::vector<Task> ContinueSearch(const Map& map, const SearchOptions& options,
                                 const Samples& solved, SearchState& state);

// Each rule's exact model among the cross-validated samples.
Selection SelectAmong(const Problem& problem, const SearchOptions& options,
                      const Samples& solved);

// Runs a whole search, with `solve` answering each round.
absl::StatusOr<Selection> SettleSelection(
    const Map& map, const SearchOptions& options,
    absl::FunctionRef<absl::StatusOr<Samples>(const std::vector<Task>&)> solve);

// Each rule's model by the map alone, which is not exact.
Selection ProposeSelection(const Map& map, const SearchOptions& options);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_SEARCH_H_
