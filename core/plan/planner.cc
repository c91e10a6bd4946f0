#include "core/plan/planner.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <utility>

#include "core/base/status.h"
#include "core/map/fit/pairs.h"
#include "core/plan/selector.h"
#include "core/problem/stand_in.h"
#include "core/solver/proximal_newton.h"

namespace bezmap {
namespace {

// Empirical: an estimate that no audit has checked is raised by this factor.
constexpr double kCaution = 1.5;

// A cut removes half of a jump's squared error, where estimates expect three
// quarters.
constexpr double kJumpCalibration = 2;
// With this many, a plain map of real data seldom reaches the default
// tolerance, and spends the whole budget on finding that out.
constexpr Index kObjectivesNeedingModel = 4;

// An exact map was not fitted to any sample, so the exact ones all test it.
double ErrorOfStandIn(const Problem& problem, const Samples& samples) {
  double miss = 0;
  double size = 0;
  for (const auto& sample : samples) {
    if (sample->task.role != Role::kSelection || sample->task.accuracy > 0)
      continue;
    const absl::StatusOr<Sample> own = problem.stand_in->Solve(
        {.weight = sample->task.weight, .cross_validate = false}, {});
    if (!own.ok()) return kInfinity;
    const Vector solution = sample->ReadSolution();
    miss += (own->solution - solution).squaredNorm();
    size += solution.squaredNorm();
  }
  return std::max(miss > 0 ? std::sqrt(miss / size) : 0,
                  ProximalNewton::kExactError);
}

StopReason SuccessOf(const Plan& plan) {
  return plan.unsolved_weights.rows() > 0 ? StopReason::kFailedSolves
                                          : StopReason::kConverged;
}

}  // namespace

Planner::Planner(std::shared_ptr<const Problem> problem, Settings settings)
    : problem_(std::move(problem)),
      settings_(std::move(settings)),
      sampler_(Sampler::Create(*problem_, settings_)) {}

Plan Planner::Start() const {
  Plan plan{.chart = ChooseChart(*problem_),
            .modelled = problem_->loss_model() != nullptr &&
                        problem_->objectives() >= kObjectivesNeedingModel};
  plan.calibration.assign(DrawsOf(*problem_).size() + 1, 1);
  if (problem_->stepwise_measure) plan.calibration.back() = kJumpCalibration;
  if (settings_.design) {
    for (const auto& weight : settings_.design->rowwise())
      plan.tasks.push_back({weight, Role::kDesign});
    if (!plan.tasks.empty()) return plan;
    plan.phase = Phase::kFinished;
    plan.stop_reason = StopReason::kFixedDesign;
  } else if (!PlanSelection({}, plan)) {
    sampler_->Start(plan);
  }
  return plan;
}

absl::StatusOr<std::vector<Task>> Planner::MissingTasks(
    const Plan& plan, std::vector<Task> solved) const {
  Plan all = settings_.design ? Start() : Plan{.chart = plan.chart};
  BEZMAP_ASSIGN_OR_RETURN(const auto mesh, sampler_->MeshOf(plan));
  if (mesh) sampler_->AddNodeTasks(*mesh, 0, all);
  solved.append_range(plan.tasks);
  // A worker may have passed a weight through floats.
  constexpr double kFloatRounding = 1e-6;
  std::erase_if(all.tasks, [&](const Task& task) {
    return std::ranges::any_of(solved, [&](const Task& other) {
      return other.role == task.role && other.index == task.index &&
             (other.weight - task.weight).lpNorm<Eigen::Infinity>() <=
                 kFloatRounding;
    });
  });
  return std::move(all.tasks);
}

bool Planner::PlanSelection(const Samples& samples, Plan& plan) const {
  const auto has_folds = [](const auto& sample) {
    return sample->fold_losses.size() > 0;
  };
  if (plan.selected || !problem_->has_loss() ||
      !(problem_->data || std::ranges::any_of(samples, has_folds)))
    return false;
  const Samples own = Filter(
      samples, [](const Task& task) { return task.role == Role::kSelection; });
  PendingSearch pending =
      ContinueSelection(*problem_, settings_.alpha, plan.search.get(), own,
                        plan.unsolved_weights);
  plan.tasks = std::move(pending.tasks);
  plan.search = std::move(pending.search);
  plan.selected = plan.tasks.empty();
  if (plan.selected) return false;
  for (Task& task : plan.tasks) task.round = plan.round;
  plan.warm_starts = NearestSolutions(*problem_, plan.tasks, own);
  plan.phase = Phase::kSelecting;
  return true;
}

absl::StatusOr<Progress> Planner::AdvanceDesign(Plan next,
                                                const Samples& samples) const {
  const Samples solved = Filter(
      samples, [](const Task& task) { return task.role == Role::kDesign; });
  next.phase = Phase::kFinished;
  next.stop_reason =
      settings_.design && std::ssize(solved) < settings_.design->rows()
          ? StopReason::kFailedSolves
          : StopReason::kFixedDesign;
  return FitWithoutAudit(next, samples);
}

absl::Status Planner::AdvanceMap(const Plan& plan, const Samples& samples,
                                 Progress& progress) const {
  Plan& next = progress.plan;
  BEZMAP_ASSIGN_OR_RETURN(const auto mesh, sampler_->MeshOf(plan));
  BEZMAP_ASSIGN_OR_RETURN(MapFit fit,
                          FitMap(problem_, settings_, next, mesh, samples));
  const Samples round = Filter(samples, [&](const Task& task) {
    return task.role != Role::kUnrequested && task.round == plan.round;
  });
  const bool audited =
      sampler_->IsAudit(plan) && !plan.reopened && progress.map;
  const auto is_of_audit = [&](const Task& task) {
    return task.role == Role::kAudit && task.round == plan.round;
  };
  const Samples audit = audited ? Filter(round, is_of_audit) : Samples();
  if (mesh && !audit.empty() && audit.size() < round.size()) {
    // The audit is of the map with this round's nodes, which has not seen it.
    BEZMAP_ASSIGN_OR_RETURN(MapFit unaudited,
                            FitMap(problem_, settings_, next, mesh,
                                   Filter(samples, std::not_fn(is_of_audit))));
    progress.map = std::make_shared<Map>(std::move(unaudited.map));
  }
  if (audited && fit.map.mesh) {
    // The fit may pass through these samples, and so hide where it was wrong.
    std::ranges::move(MissesOf(*progress.map, fit.importance, audit),
                      std::back_inserter(fit.sample_misses));
  }
  Assessment assessment(fit, settings_, progress.selection);
  if (!audit.empty()) {
    assessment.ScoreAudit(*progress.map, audit, next);
  } else {
    assessment.Forecast(kCaution, next);
  }
  assessment.CompleteMap(next);
  next.history.push_back(
      {plan.spent,
       std::sqrt(assessment.estimates()[MainDraw(*problem_)].total)});

  const bool failed = round.size() < plan.tasks.size() && !plan.reopened &&
                      plan.phase != Phase::kSelecting;
  if (failed && round.empty()) {
    next.stop_reason = StopReason::kFailedSolves;
  } else if (PlanSelection(samples, next)) {
    // A custom problem's first round has shown that it has folds.
  } else if (fit.map.exact) {
    next.error = ErrorOfStandIn(*problem_, samples);
    next.validation_error = 0;
    next.stop_reason = next.error <= settings_.tolerance
                           ? SuccessOf(next)
                           : StopReason::kNoProgress;
  } else if (audited && next.error <= settings_.tolerance &&
             next.validation_error <= kValidationTolerance) {
    next.stop_reason = failed || !fit.unsolved_cells.empty()
                           ? StopReason::kFailedSolves
                           : SuccessOf(next);
  } else {
    sampler_->Continue(assessment, audited, next);
  }
  progress.error =
      std::max(next.error, fit.map.exact ? 0 : fit.unrequested_error);
  progress.map = std::make_shared<Map>(std::move(fit.map));
  return absl::OkStatus();
}

bool Planner::NeedsModel(const Plan& next) const {
  if (next.modelled || problem_->loss_model() == nullptr ||
      !sampler_->HasAmpleBudget())
    return false;
  if (problem_->stand_in)
    return next.tasks.empty() && next.stop_reason != StopReason::kConverged &&
           next.stop_reason != StopReason::kFailedSolves;
  // A corrected map needs the last audit for itself.
  return (next.tasks.empty() || sampler_->IsLastRound(next)) &&
         next.stop_reason != StopReason::kFailedSolves &&
         next.error > settings_.tolerance * (next.tasks.empty() ? 1 : kCaution);
}

absl::StatusOr<Progress> Planner::Advance(const Plan& plan,
                                          std::shared_ptr<const Map> map,
                                          const Samples& samples) const {
  Progress progress{plan, std::move(map), plan.error, {}};
  Plan& next = progress.plan;
  ++next.round;
  next.tasks.clear();
  next.warm_starts = {};
  next.reopened = false;
  if (settings_.design) return AdvanceDesign(std::move(next), samples);

  const Matrix unanswered = UnansweredWeights(plan.tasks, samples);
  if (unanswered.rows() > 0) {
    next.unsolved_weights.conservativeResize(
        plan.unsolved_weights.rows() + unanswered.rows(), unanswered.cols());
    next.unsolved_weights.bottomRows(unanswered.rows()) = unanswered;
  }
  const bool has_begun = plan.spent > 0;
  if ((plan.phase == Phase::kSelecting || !has_begun) &&
      PlanSelection(samples, next))
    return progress;

  next.stop_reason = StopReason::kNone;
  progress.selection = SelectAmong(*problem_, settings_.alpha, samples);
  if (has_begun) {
    Progress modelled = progress;
    BEZMAP_RETURN_IF_ERROR(AdvanceMap(plan, samples, progress));
    if (NeedsModel(next)) {
      modelled.plan.modelled = true;
      // The audit that has just ended was of the plain map.
      Plan unaudited = plan;
      unaudited.Reopen();
      BEZMAP_RETURN_IF_ERROR(AdvanceMap(unaudited, samples, modelled));
      progress = std::move(modelled);
    }
  }
  if (!next.selected && !next.tasks.empty()) progress.selection = {};
  if (!has_begun && (settings_.skip_map || !progress.selection[Rule::kMin])) {
    next.stop_reason = SuccessOf(next);
  } else if (!has_begun) {
    sampler_->Start(next);
  }
  if (next.tasks.empty()) next.phase = Phase::kFinished;
  return progress;
}

absl::StatusOr<Progress> Planner::FitWithoutAudit(
    const Plan& plan, const Samples& samples) const {
  BEZMAP_ASSIGN_OR_RETURN(MapFit fit,
                          FitPairs(problem_, samples, settings_.map));
  BEZMAP_RETURN_IF_ERROR(CheckFinite(fit.map));
  const double error = fit.held_out_square > 0
                           ? std::sqrt(fit.held_out_square / fit.sample_square)
                           : 0;
  return Progress{plan, std::make_shared<Map>(std::move(fit.map)), error,
                  SelectAmong(*problem_, settings_.alpha, samples)};
}

absl::StatusOr<Progress> Planner::Refit(const Plan& plan, const Map* map,
                                        const Samples& samples) const {
  const bool planned = std::ranges::any_of(samples, [](const auto& sample) {
    return sample->task.role == Role::kNode ||
           sample->task.role == Role::kAudit;
  });
  if (plan.round == 0 || plan.spent == 0 || settings_.design ||
      (map == nullptr && !planned))
    return FitWithoutAudit(plan, samples);
  BEZMAP_ASSIGN_OR_RETURN(const auto mesh,
                          map != nullptr ? map->mesh : sampler_->MeshOf(plan));
  BEZMAP_ASSIGN_OR_RETURN(MapFit fit,
                          FitMap(problem_, settings_, plan, mesh, samples));
  Selection selection = SelectAmong(*problem_, settings_.alpha, samples);
  Assessment(fit, settings_, selection).CompleteMap(plan);
  const double square = fit.held_out_square;
  double contradiction = fit.map.mesh || square == 0
                             ? fit.unrequested_error
                             : std::sqrt(square / fit.sample_square);
  if (fit.map.exact) contradiction = 0;
  Progress progress{plan,
                    std::make_shared<Map>(std::move(fit.map)),
                    std::max(plan.error, contradiction),
                    {}};
  if (plan.selected || plan.phase == Phase::kFinished)
    progress.selection = std::move(selection);
  return progress;
}

Vector WarmStart(const Plan& plan, const Map* map, const Task& task,
                 std::optional<Index> index) {
  if (index && *index < plan.warm_starts.rows())
    return plan.warm_starts.row(*index);
  if (map == nullptr) return {};
  return PredictSolutions(*map, task.weight.transpose()).row(0);
}

}  // namespace bezmap
