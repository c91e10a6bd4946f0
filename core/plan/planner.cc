#include "core/plan/planner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/status.h"
#include "core/map/fit/pairs.h"
#include "core/map/fit/refinement.h"
#include "core/plan/audit.h"
#include "core/plan/selector.h"

namespace bezmap {
namespace {

// The constants are empirical.
constexpr Index kProbes = 1024;
constexpr int kAuditPerDraw = 32;
// A finer mesh hides its error in fewer places, so its audit looks at more.
constexpr int kSamplesPerAudit = 16;
// What an audit's squared bound tends to be, over the indicated figure.
constexpr double kFirstCalibration = 1.7;
// An audit is worth its cost once its bound is expected to be this far inside.
constexpr double kAuditMargin = 0.8;
// With many outputs their errors average out, and the estimate overstates
// them, so the first audit comes sooner.
constexpr Index kManyOutputs = 500;
constexpr double kEarlyAuditMargin = 1.3;
// Probes are then costly, so only an audit looks at them all.
constexpr Index kRoughStride = 8;
// An estimate that no audit has checked is raised by this factor.
constexpr double kCaution = 1.5;
// Budgets of this many audits keep one back, to end with a measured error.
constexpr int kAuditsToReserve = 6;

// As shares of the map's tolerance. An audit measures what the nodes' add.
constexpr double kNodeAccuracy = 0.1;
constexpr double kAuditAccuracy = 1e-3;
constexpr double kLoosestAudit = 1e-5;
// The map's ratio of degrees of freedom is smooth, so these nodes decide it.
constexpr int kCoarseNodesPerAxis = 25;

Samples Filter(const Samples& samples, auto keep) {
  Samples kept;
  for (const auto& sample : samples) {
    if (keep(sample->task)) kept.push_back(sample);
  }
  return kept;
}

absl::Status CheckFinite(const Map& map) {
  if (map.net.control_points.allFinite()) return absl::OkStatus();
  return NotReady("the fit overflowed; the samples are too large");
}

double ExpectedBound(const std::vector<ErrorEstimate>& estimates,
                     const Plan& plan) {
  double square = 0;
  for (size_t k = 0; k < estimates.size(); ++k) {
    square = std::max(square, estimates[k].total * plan.calibration[k]);
  }
  return std::sqrt(square);
}

// Cell errors are relative to the solutions of the last draw: the tuning range
// if there is one.
void SetCellErrors(MapFit& fit, const ErrorEstimate& estimate,
                   double calibration) {
  const double scale =
      estimate.mean_square > 0 ? calibration / estimate.mean_square : 0;
  for (const double square : fit.cell_squares) {
    fit.map.cell_errors.push_back(
        std::isinf(square) ? square : std::sqrt(square * scale));
  }
  for (const int cell : fit.unsolved_cells)
    fit.map.cell_errors[cell] = kInfinity;
}

}  // namespace

Planner::Planner(std::shared_ptr<const Problem> problem,
                 const Settings& settings)
    : problem_(std::move(problem)),
      settings_(settings),
      dimension_(static_cast<int>(problem_->objectives()) - 1),
      draws_(DrawsOf(*problem_)),
      meshed_(settings.map.LeavesShapeOpen() && !settings.design &&
              dimension_ <= Mesh::kMaxDimension &&
              std::ssize(Mesh(dimension_, problem_->has_loss()).nodes()) <=
                  SampleLimit()) {}

int Planner::AuditSize(int samples) const {
  return std::max(kAuditPerDraw, samples / kSamplesPerAudit) *
         static_cast<int>(draws_.size());
}

bool Planner::HasCheapAudits() const {
  return meshed_ && problem_->data && problem_->outputs() >= kManyOutputs;
}

double Planner::AuditThreshold(const Plan& plan) const {
  const bool early = HasCheapAudits() &&
                     std::ranges::max(plan.calibration) == kFirstCalibration;
  return (early ? kEarlyAuditMargin : kAuditMargin) * settings_.tolerance;
}

int Planner::SampleLimit() const {
  const Index width = Channels{true, true, true, true, true}.Width(*problem_);
  return static_cast<int>(
      std::min<Index>(settings_.max_samples, kMaxMapValues / width));
}

Plan Planner::Start() const {
  Plan plan{.chart = ChooseChart(*problem_)};
  plan.calibration.assign(draws_.size(), meshed_ ? kFirstCalibration : 1);
  if (settings_.design) {
    for (const auto& weight : settings_.design->rowwise())
      plan.tasks.push_back({weight, Role::kDesign});
    if (!plan.tasks.empty()) return plan;
    plan.phase = Phase::kFinished;
    plan.stop_reason = StopReason::kFixedDesign;
  } else if (!PlanSelection({}, plan)) {
    StartMap(plan);
  }
  return plan;
}

void Planner::StartMap(Plan& plan) const {
  if (meshed_) {
    AddNodeTasks(StartingMesh(dimension_, plan.chart.is_box(), SampleLimit()),
                 0, plan);
    return;
  }
  const int size =
      std::max(AuditSize(),
               3 * static_cast<int>(BernsteinBasis::SizeOf(
                       dimension_ + 1, settings_.map.fit.degree.value_or(1))));
  PlanAudit(nullptr, std::min(size, SampleLimit()), plan);
}

void Planner::AddNodeTasks(const Mesh& mesh, Index first_node,
                           Plan& plan) const {
  plan.phase = Phase::kRefining;
  plan.cuts = mesh.cuts();
  for (Index node = first_node; node < std::ssize(mesh.nodes()); ++node) {
    const Vector weight = plan.chart.WeightOf(mesh.nodes()[node].point);
    // Folds are slowest near a perfect fit.
    const bool interpolates =
        static_cast<double>(problem_->outputs()) > 0.9 * problem_->rows() &&
        RatiosOf(weight).cwiseQuotient(UnitRatios(*problem_)).sum() <
            1e-3 * std::ranges::min(problem_->lambda_max);
    plan.tasks.push_back(
        {.weight = weight,
         .role = Role::kNode,
         .cross_validate = first_node == 0 || !interpolates,
         .round = plan.round,
         .index = static_cast<int>(node),
         .needs_freedom = node < Index{kCoarseNodesPerAxis} * dimension_,
         .accuracy = problem_->data ? kNodeAccuracy * settings_.tolerance : 0});
    ++plan.spent;
  }
}

void Planner::PlanAudit(const Map* map, int size, Plan& plan) const {
  plan.phase = Phase::kAuditing;
  Random random(settings_.seed, plan.round + 1);
  for (Index left = std::ssize(draws_); const Draw draw : draws_) {
    const Index count = (size - std::ssize(plan.tasks)) / left--;
    for (Task& task : DesignAudit(*problem_, map, draw, count, random)) {
      task.round = plan.round;
      task.needs_freedom = task.cross_validate;
      if (problem_->data)
        task.accuracy =
            std::min(kLoosestAudit, kAuditAccuracy * settings_.tolerance);
      plan.tasks.push_back(std::move(task));
      ++plan.spent;
    }
  }
}

absl::StatusOr<std::shared_ptr<const Mesh>> Planner::MeshOf(
    const Plan& plan) const {
  if (!meshed_ || plan.spent == 0) return nullptr;
  BEZMAP_ASSIGN_OR_RETURN(
      Mesh mesh, Mesh::FromCuts(dimension_, plan.chart.is_box(), plan.cuts));
  return std::make_shared<Mesh>(std::move(mesh));
}

absl::StatusOr<std::vector<Task>> Planner::MissingTasks(
    const Plan& plan, std::vector<Task> solved) const {
  Plan all = settings_.design ? Start() : Plan{.chart = plan.chart};
  BEZMAP_ASSIGN_OR_RETURN(const auto mesh, MeshOf(plan));
  if (mesh && plan.spent > 0) AddNodeTasks(*mesh, 0, all);
  solved.insert(solved.end(), plan.tasks.begin(), plan.tasks.end());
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

absl::StatusOr<Planner::Assessment> Planner::Assess(
    const Chart& chart, std::shared_ptr<const Mesh> mesh,
    const Samples& samples, Index stride) const {
  const Samples fitted = Filter(
      samples, [](const Task& task) { return task.role != Role::kSelection; });
  if (fitted.empty()) return NotReady("no weight has been solved");
  BEZMAP_ASSIGN_OR_RETURN(
      MapFit fit,
      mesh ? FitMeshMap(problem_, chart, std::move(mesh), fitted, settings_.map)
           : FitSimplexMap(problem_, chart, fitted, settings_.map));
  BEZMAP_RETURN_IF_ERROR(CheckFinite(fit.map));
  Assessment assessment{std::move(fit), {}};
  Random random(settings_.seed, ~uint64_t{0});
  for (const Draw draw : draws_) {
    assessment.estimates.push_back(EstimateError(
        assessment.fit, DrawPool(*problem_, draw, kProbes, random), stride));
  }
  return assessment;
}

void Planner::ScoreAudit(const Map& audited, const Assessment& assessment,
                         const Samples& round, Plan& plan) const {
  plan.error = 0;
  for (size_t k = 0; k < draws_.size(); ++k) {
    const ErrorEstimate& estimate = assessment.estimates[k];
    const double bound =
        BoundSquaredError(audited, assessment.fit.importance, draws_[k], round);
    const double relative = bound > 0 ? bound / estimate.mean_square : 0;
    plan.error = std::max(plan.error, std::sqrt(relative));
    if (std::isfinite(relative) && std::isnormal(estimate.total)) {
      plan.calibration[k] = relative / estimate.total;
    }
  }
}

bool Planner::HasStalled(const Plan& plan) const {
  // Built-in solves have no noise, and a mesh always catches up with them.
  if (meshed_ && problem_->data) return false;
  const Plan::Milestone& now = plan.history.back();
  const auto then = std::find_if(plan.history.rbegin(), plan.history.rend(),
                                 [&](const Plan::Milestone& past) {
                                   return 4 * past.samples <= now.samples;
                                 });
  return then != plan.history.rend() &&
         then->samples >= 25 * std::min(dimension_, 4) &&
         now.error > 0.85 * then->error;
}

bool Planner::PlanRefinement(const Assessment& assessment, int budget,
                             Plan& plan) const {
  const Mesh& mesh = *assessment.fit.map.mesh;
  // Each draw counts by its share of the squared error, so the worse one leads.
  const double worst = std::pow(ExpectedBound(assessment.estimates, plan), 2);
  std::vector<double> priorities(mesh.cells().size());
  for (size_t k = 0; k < draws_.size() && worst > 0; ++k) {
    const ErrorEstimate& estimate = assessment.estimates[k];
    const double lead = estimate.total * plan.calibration[k] / worst;
    for (size_t c = 0; c < priorities.size(); ++c) {
      priorities[c] += lead * plan.calibration[k] * estimate.parts[c];
    }
  }
  // A cut removes about two thirds of a cell's squared error.
  const double goal = std::pow(AuditThreshold(plan), 2);
  const double share = std::clamp(1.5 * (1 - goal / worst), 0.25, 0.7);
  const Index known = std::ssize(mesh.nodes());
  AddNodeTasks(RefineMesh(mesh, priorities, share, known + budget), known,
               plan);
  return !plan.tasks.empty();
}

void Planner::PlanGrowth(const Assessment& assessment, bool audited,
                         Plan& plan) const {
  const Map& map = assessment.fit.map;
  const int left = SampleLimit() - plan.spent;
  const bool stalled = HasStalled(plan);
  if (meshed_) {
    const bool can_audit = left >= AuditSize();
    const bool ready = !audited && ExpectedBound(assessment.estimates, plan) <=
                                       AuditThreshold(plan);
    const bool reserve =
        can_audit && SampleLimit() >= kAuditsToReserve * AuditSize();
    if (!(ready && can_audit) && !stalled &&
        PlanRefinement(assessment,
                       left - (reserve ? AuditSize(SampleLimit()) : 0), plan)) {
      return;
    }
    if (can_audit && !audited)
      PlanAudit(&map, std::min(left, AuditSize(plan.spent)), plan);
  } else if (!stalled) {
    PlanAudit(&map, std::min(left, std::max(AuditSize(), plan.spent / 2)),
              plan);
  }
  if (!plan.tasks.empty()) return;
  if (stalled) {
    plan.stop_reason = StopReason::kNoProgress;
  } else {
    plan.stop_reason = SampleLimit() < settings_.max_samples
                           ? StopReason::kSizeLimit
                           : StopReason::kBudget;
  }
}

bool Planner::PlanSelection(const Samples& samples, Plan& plan) const {
  const auto has_folds = [](const auto& sample) {
    return sample->fold_losses.size() > 0;
  };
  if (plan.selected || !problem_->has_loss() ||
      !(problem_->data || std::ranges::any_of(samples, has_folds))) {
    return false;
  }
  const Samples own = Filter(
      samples, [](const Task& task) { return task.role == Role::kSelection; });
  plan.tasks =
      ContinueSelection(*problem_, settings_.alpha, own, plan.unsolved_weights);
  plan.selected = plan.tasks.empty();
  if (plan.selected) return false;
  for (Task& task : plan.tasks) task.round = plan.round;
  plan.warm_starts = NearestSolutions(*problem_, plan.tasks, own);
  plan.phase = Phase::kSelecting;
  return true;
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
  if (settings_.design) {
    const Samples solved = Filter(
        samples, [](const Task& task) { return task.role == Role::kDesign; });
    next.phase = Phase::kFinished;
    next.stop_reason = std::ssize(solved) < settings_.design->rows()
                           ? StopReason::kFailedSolves
                           : StopReason::kFixedDesign;
    return FitWithoutAudit(next, samples);
  }
  const Matrix unanswered = UnansweredWeights(plan.tasks, samples);
  if (unanswered.rows() > 0) {
    next.unsolved_weights.conservativeResize(
        plan.unsolved_weights.rows() + unanswered.rows(), unanswered.cols());
    next.unsolved_weights.bottomRows(unanswered.rows()) = unanswered;
  }
  const bool was_selecting = plan.phase == Phase::kSelecting || plan.spent == 0;
  if (was_selecting && PlanSelection(samples, next)) return progress;
  const StopReason success = next.unsolved_weights.rows() > 0
                                 ? StopReason::kFailedSolves
                                 : StopReason::kConverged;
  next.stop_reason = StopReason::kNone;
  if (next.selected)
    progress.selection = SelectAmong(*problem_, settings_.alpha, samples);
  if (plan.spent == 0) {
    if (settings_.skip_map || !progress.selection[Rule::kMin]) {
      next.phase = Phase::kFinished;
      next.stop_reason = success;
    } else {
      StartMap(next);
    }
    return progress;
  }
  BEZMAP_ASSIGN_OR_RETURN(std::shared_ptr<const Mesh> mesh, MeshOf(plan));
  const bool rough =
      plan.phase == Phase::kRefining && problem_->outputs() >= kManyOutputs;
  BEZMAP_ASSIGN_OR_RETURN(
      Assessment assessment,
      Assess(plan.chart, std::move(mesh), samples, rough ? kRoughStride : 1));
  MapFit& fit = assessment.fit;
  const Samples round = Filter(samples, [&](const Task& task) {
    return task.role != Role::kUnrequested && task.round == plan.round;
  });
  // A last scrap of the budget is too small to vouch for anything.
  const bool audited =
      plan.phase == Phase::kAuditing && !plan.reopened && progress.map &&
      2 * std::ssize(plan.tasks) >= (meshed_ ? 0 : AuditSize());
  if (audited && !round.empty()) {
    ScoreAudit(*progress.map, assessment, round, next);
  } else {
    next.error = kCaution * ExpectedBound(assessment.estimates, next);
    // One stray miss can inflate a calibration, and refining mends that first.
    for (double& calibration : next.calibration) {
      if (HasCheapAudits() && calibration > kFirstCalibration)
        calibration = std::max(calibration / 2, kFirstCalibration);
    }
  }
  SetCellErrors(fit, assessment.estimates.back(), next.calibration.back());
  next.history.push_back(
      {plan.spent, std::sqrt(assessment.estimates.back().total)});

  const bool failed =
      round.size() < plan.tasks.size() && !plan.reopened && !was_selecting;
  if (failed && round.empty()) {
    next.stop_reason = StopReason::kFailedSolves;
  } else if (PlanSelection(samples, next)) {
    // A custom problem's first round has shown that it has folds.
  } else if (audited && next.error <= settings_.tolerance) {
    next.stop_reason = failed || !fit.unsolved_cells.empty()
                           ? StopReason::kFailedSolves
                           : success;
  } else {
    PlanGrowth(assessment, audited, next);
  }
  progress.error = std::max(next.error, fit.unrequested_error);
  progress.map = std::make_shared<Map>(std::move(fit.map));
  if (next.tasks.empty()) next.phase = Phase::kFinished;
  if (next.selected || next.tasks.empty())
    progress.selection = SelectAmong(*problem_, settings_.alpha, samples);
  return progress;
}

absl::StatusOr<Progress> Planner::FitWithoutAudit(
    const Plan& plan, const Samples& samples) const {
  BEZMAP_ASSIGN_OR_RETURN(MapFit fit,
                          FitPairs(problem_, samples, settings_.map));
  BEZMAP_RETURN_IF_ERROR(CheckFinite(fit.map));
  const double error = fit.map.cell_errors[0];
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
                          map != nullptr ? map->mesh : MeshOf(plan));
  BEZMAP_ASSIGN_OR_RETURN(Assessment assessment,
                          Assess(plan.chart, mesh, samples, 1));
  MapFit& fit = assessment.fit;
  SetCellErrors(fit, assessment.estimates.back(), plan.calibration.back());
  const double square = fit.cell_squares[0];
  const double contradiction = fit.map.mesh || square == 0
                                   ? fit.unrequested_error
                                   : std::sqrt(square / fit.sample_square);
  Progress progress{plan,
                    std::make_shared<Map>(std::move(fit.map)),
                    std::max(plan.error, contradiction),
                    {}};
  if (plan.selected || plan.phase == Phase::kFinished) {
    progress.selection = SelectAmong(*problem_, settings_.alpha, samples);
  }
  return progress;
}

}  // namespace bezmap
