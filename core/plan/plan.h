#ifndef BEZMAP_CORE_PLAN_PLAN_H_
#define BEZMAP_CORE_PLAN_PLAN_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "core/map/chart.h"
#include "core/problem/sample.h"

namespace bezmap {

class Search;

enum class Phase { kRefining, kAuditing, kSelecting, kFinished };

// Why the map stopped growing.
enum class StopReason {
  kNone,
  kConverged,     // An audit confirmed the tolerance.
  kBudget,        // max_samples is spent.
  kNoProgress,    // More samples no longer lower the error.
  kFailedSolves,  // Some weights could not be solved.
  kSizeLimit,     // The map is as large as a map may be.
  kFixedDesign,   // The session has no weights of its own choosing.
  kInterrupted,   // It was ended early.
};

// All that a session must remember to go on from the start of a round.
struct Plan {
  struct Milestone {
    int samples;
    double error;
  };

  int round = 0;
  Phase phase = Phase::kRefining;
  StopReason stop_reason = StopReason::kNone;
  std::vector<Task> tasks;  // This round's, fixed when it starts.
  // For the first of them, a guess at the solution that is not the map's.
  Matrix warm_starts;
  Chart chart;
  // The map answers through the problem's LossModel.
  bool modelled = false;
  // The mesh, with the nodes that this round solves.
  std::vector<int> cuts;
  int spent = 0;  // Tasks issued for the map so far.
  // The map's error: an audit's bound if one just ended, or else an estimate.
  double error = kInfinity;
  // Likewise that of cv_mean, in standard errors.
  double validation_error = 0;
  // For each of an Assessment's estimates, the last audit's squared bound over
  // it.
  std::vector<double> calibration;
  std::vector<Milestone> history;
  bool selected = false;  // The search for the selected models has ended.
  // The search in this round, which saves a replay and need not be stored.
  std::shared_ptr<const Search> search;
  Matrix unsolved_weights;  // Those that it asked for in vain.
  // A sample that earlier rounds relied on is gone, or the settings are
  // stricter, so their verdicts are void.
  bool reopened = false;

  // Goes back to refining, once the open tasks are solved.
  void Reopen() {
    reopened = true;
    selected = false;
    search = nullptr;
    phase = Phase::kRefining;
    stop_reason = StopReason::kNone;
  }
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_PLAN_H_
