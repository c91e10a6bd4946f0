#include "core/tune.h"

#include <utility>

#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/plan/planner.h"
#include "core/problem/regression.h"

namespace bezmap {
namespace {

absl::Status SolveRound(const Regression& regression, const Progress& progress,
                        const std::stop_token& stop, Samples& samples) {
  const std::vector<Task>& tasks = progress.plan.tasks;
  std::vector<absl::StatusOr<Sample>> solved(
      tasks.size(), absl::CancelledError("the tuning was stopped"));
  ParallelFor(std::ssize(tasks), 1, [&](Index i, Index /*end*/) {
    if (stop.stop_requested()) return;
    solved[i] = regression.Solve(
        tasks[i], WarmStart(progress.plan, progress.map.get(), tasks[i], i));
  });
  for (absl::StatusOr<Sample>& sample : solved) {
    BEZMAP_RETURN_IF_ERROR(sample.status());
    samples.push_back(std::make_shared<Sample>(*std::move(sample)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TuneResult> Tune(Dataset data, TuneOptions options,
                                const std::stop_token& stop) {
  RegressionSpec& spec = options.problem;
  BEZMAP_RETURN_IF_ERROR(CheckValues(data));
  if (spec.features.empty()) {
    for (Index j = 0; j < data.features(); ++j)
      spec.features.push_back(absl::StrCat("x", j));
  }
  if (data.folds.empty() && data.splits.rows() == 0)
    BEZMAP_RETURN_IF_ERROR(DealFolds(
        {},
        {options.folds, options.settings.seed, spec.family->traits().stratum()},
        data));
  BEZMAP_ASSIGN_OR_RETURN(const auto regression,
                          Regression::Create(std::move(data), spec));
  BEZMAP_ASSIGN_OR_RETURN(
      Problem problem,
      MakeProblem(
          spec, regression->Summary(options.settings.skip_map
                                        ? Regression::Detail::kForSelection
                                        : Regression::Detail::kWithLossModel)));
  BEZMAP_RETURN_IF_ERROR(CheckSettings(options.settings, problem));

  const Planner planner(std::make_shared<Problem>(std::move(problem)),
                        options.settings);
  Progress progress{planner.Start()};
  for (Samples samples; progress.plan.phase != Phase::kFinished;) {
    BEZMAP_RETURN_IF_ERROR(SolveRound(*regression, progress, stop, samples));
    BEZMAP_ASSIGN_OR_RETURN(
        progress, planner.Advance(progress.plan, progress.map, samples));
  }
  return TuneResult{std::move(progress.selection), std::move(progress.map),
                    progress.error,
                    progress.plan.stop_reason == StopReason::kConverged};
}

absl::StatusOr<TuneResult> Tune(const MatrixView& x, const VectorView& y,
                                TuneOptions options,
                                const std::stop_token& stop) {
  return Tune(Dataset{x.transpose(), y.transpose()}, std::move(options), stop);
}

}  // namespace bezmap
