#ifndef BEZMAP_CORE_PLAN_SELECTOR_H_
#define BEZMAP_CORE_PLAN_SELECTOR_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/map/map.h"
#include "core/problem/sample.h"
#include "core/problem/selection.h"

namespace bezmap {

// Drives a Search with samples or with a map. With `alpha`, only models of that
// mix count.

class Search;

// A search that waits for some tasks.
struct PendingSearch {
  std::vector<Task> tasks;  // None once it has ended.
  std::shared_ptr<const Search> search;
};

// Takes a search as far as `samples` allow. Rows of `unsolved` are weights
// given up. With `resumed` null it is replayed from its start, to the same end.
PendingSearch ContinueSelection(const Problem& problem,
                                std::optional<double> alpha,
                                const Search* resumed, const Samples& samples,
                                const Matrix& unsolved);

// The weights of those `tasks` that no sample answers, as rows.
Matrix UnansweredWeights(const std::vector<Task>& tasks,
                         const Samples& samples);

// For each task, the solution of the sample at the most similar weight. Empty
// without samples.
Matrix NearestSolutions(const Problem& problem, const std::vector<Task>& tasks,
                        const Samples& samples);

// Each rule's model among the exact samples with folds. Those that were solved
// for a regression's map take no part, so its tolerance makes no difference.
Selection SelectAmong(const Problem& problem, std::optional<double> alpha,
                      const Samples& samples);

// The same among rough samples too, for a search that was cut short.
Selection SelectSoFar(const Problem& problem, std::optional<double> alpha,
                      const Samples& samples);

// Runs a whole search, with `solve` answering each round.
absl::StatusOr<Selection> SettleSelection(
    const Problem& problem, std::optional<double> alpha,
    absl::FunctionRef<absl::StatusOr<Samples>(const std::vector<Task>&)> solve);

// Each rule's model by the map alone, which is not exact.
Selection ProposeSelection(const Map& map, std::optional<double> alpha);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_SELECTOR_H_
