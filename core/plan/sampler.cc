#include "core/plan/sampler.h"

#include <algorithm>
#include <cmath>

#include "core/base/status.h"
#include "core/map/fit/refinement.h"
#include "core/plan/audit.h"

namespace bezmap {
namespace {

// The constants are empirical.
constexpr int kAuditPerDraw = 32;
// A finer mesh hides its error in fewer places, so its audit looks at more.
constexpr int kSamplesPerAudit = 16;
// An audit is worth its cost once its bound is expected to be this far inside.
constexpr double kAuditMargin = 0.8;
// The estimate overstates the error of many outputs, so their first audit comes
// sooner.
constexpr double kEarlyAuditMargin = 1.3;
// Budgets of this many audits keep one back, to end with a measured error.
constexpr int kAuditsToReserve = 6;
// As shares of the map's tolerance. An audit measures what the nodes' add.
constexpr double kNodeAccuracy = 0.1;
constexpr double kAuditAccuracy = 1e-3;
constexpr double kLoosestAudit = 1e-5;
// The map's ratio of degrees of freedom is smooth, so these nodes decide it.
constexpr int kCoarseNodesPerAxis = 25;
// A map has stalled if this many times the samples leave this share of the
// error.
constexpr int kStallGrowth = 4;
constexpr double kStallShare = 0.85;

int SampleLimit(const Problem& problem, const Settings& settings) {
  const Index width =
      ChannelLayout(problem, {true, true, true, true, true}).width;
  return static_cast<int>(
      std::min<Index>(settings.max_samples, Sampler::kMaxMapValues / width));
}

class SimplexSampler final : public Sampler {
 public:
  SimplexSampler(const Problem& problem, const Settings& settings)
      : Sampler(problem, settings) {}

  void Start(Plan& plan) const override {
    const double points = BernsteinBasis::SizeOf(
        dimension() + 1, settings_.map.fit.degree.value_or(1));
    const int size = std::max(AuditSize(), 3 * static_cast<int>(points));
    AddAudit(nullptr, std::min(size, SampleLimit(problem_, settings_)), plan);
  }

  // A last scrap of the budget is too small.
  bool IsAudit(const Plan& plan) const override {
    return plan.phase == Phase::kAuditing &&
           2 * std::ssize(plan.tasks) >= AuditSize();
  }

 private:
  void AddTasks(const Assessment& assessment, bool /*audited*/, bool stalled,
                Plan& plan) const override {
    if (stalled) return;
    const int left = SampleLimit(problem_, settings_) - plan.spent;
    AddAudit(&assessment.fit.map,
             std::min(left, std::max(AuditSize(), plan.spent / 2)), plan);
  }
};

class MeshSampler final : public Sampler {
 public:
  MeshSampler(const Problem& problem, const Settings& settings)
      : Sampler(problem, settings) {}

  absl::StatusOr<std::shared_ptr<const Mesh>> MeshOf(
      const Plan& plan) const override {
    if (plan.spent == 0) return nullptr;
    BEZMAP_ASSIGN_OR_RETURN(
        Mesh mesh, Mesh::FromCuts(dimension(), plan.chart.is_box(), plan.cuts));
    return std::make_shared<Mesh>(std::move(mesh));
  }
  bool is_meshed() const override { return true; }

  void Start(Plan& plan) const override {
    AddNodeTasks(StartingMesh(dimension(), plan.chart.is_box(),
                              SampleLimit(problem_, settings_)),
                 0, plan);
  }

  bool IsAudit(const Plan& plan) const override {
    return plan.phase == Phase::kAuditing;
  }

 private:
  // The expected bound at which an audit is due.
  double AuditThreshold(const Plan& plan) const {
    const bool early = HasCheapAudits() &&
                       std::ranges::max(plan.calibration) == kFirstCalibration;
    return (early ? kEarlyAuditMargin : kAuditMargin) * settings_.tolerance;
  }

  void Refine(const Assessment& assessment, int budget, Plan& plan) const {
    const Mesh& mesh = *assessment.fit.map.mesh;
    // Each draw counts by its share of the squared error, so the worse one
    // leads.
    const double worst = std::pow(assessment.ExpectedBound(plan), 2);
    std::vector<double> priorities(mesh.cells().size());
    for (size_t k = 0; k < assessment.estimates.size() && worst > 0; ++k) {
      const ErrorEstimate& estimate = assessment.estimates[k];
      const double lead = estimate.total * plan.calibration[k] / worst;
      for (size_t c = 0; c < priorities.size(); ++c)
        priorities[c] += lead * plan.calibration[k] * estimate.parts[c];
    }
    // A cut removes about two thirds of a cell's squared error.
    const double goal = std::pow(AuditThreshold(plan), 2);
    const double share = std::clamp(1.5 * (1 - goal / worst), 0.25, 0.7);
    const Index known = std::ssize(mesh.nodes());
    AddNodeTasks(RefineMesh(mesh, priorities, share, known + budget), known,
                 plan);
  }

  void AddTasks(const Assessment& assessment, bool audited, bool stalled,
                Plan& plan) const override {
    const int limit = SampleLimit(problem_, settings_);
    const int left = limit - plan.spent;
    const bool affordable = left >= AuditSize();
    const bool may_audit = affordable && !audited;
    const bool ready =
        may_audit && assessment.ExpectedBound(plan) <= AuditThreshold(plan);
    const bool reserve = affordable && limit >= kAuditsToReserve * AuditSize();
    if (!ready && !stalled)
      Refine(assessment, left - (reserve ? AuditSize(limit) : 0), plan);
    if (plan.tasks.empty() && may_audit)
      AddAudit(&assessment.fit.map, std::min(left, AuditSize(plan.spent)),
               plan);
  }
};

}  // namespace

std::unique_ptr<const Sampler> Sampler::Create(const Problem& problem,
                                               const Settings& settings) {
  const int dimension = static_cast<int>(problem.objectives()) - 1;
  if (settings.map.LeavesShapeOpen() && !settings.design &&
      dimension <= Mesh::kMaxDimension &&
      std::ssize(Mesh(dimension, problem.has_loss()).nodes()) <=
          SampleLimit(problem, settings))
    return std::make_unique<MeshSampler>(problem, settings);
  return std::make_unique<SimplexSampler>(problem, settings);
}

int Sampler::AuditSize(int samples) const {
  return std::max(kAuditPerDraw, samples / kSamplesPerAudit) *
         static_cast<int>(DrawsOf(problem_).size());
}

bool Sampler::HasCheapAudits() const {
  return is_meshed() && problem_.data && problem_.outputs() >= kManyOutputs;
}

bool Sampler::HasStalled(const Plan& plan) const {
  // Built-in solves have no noise, and a mesh always catches up with them.
  if (is_meshed() && problem_.data) return false;
  const Plan::Milestone& now = plan.history.back();
  const auto then =
      std::find_if(plan.history.rbegin(), plan.history.rend(),
                   [&](const Plan::Milestone& past) {
                     return kStallGrowth * past.samples <= now.samples;
                   });
  return then != plan.history.rend() &&
         then->samples >=
             kCoarseNodesPerAxis * std::min(dimension(), Mesh::kMaxDimension) &&
         now.error > kStallShare * then->error;
}

void Sampler::Continue(const Assessment& assessment, bool audited,
                       Plan& plan) const {
  const bool stalled = HasStalled(plan);
  AddTasks(assessment, audited, stalled, plan);
  if (!plan.tasks.empty()) return;
  const bool full = SampleLimit(problem_, settings_) < settings_.max_samples;
  plan.stop_reason = full ? StopReason::kSizeLimit : StopReason::kBudget;
  if (stalled) plan.stop_reason = StopReason::kNoProgress;
}

void Sampler::AddNodeTasks(const Mesh& mesh, Index first, Plan& plan) const {
  plan.phase = Phase::kRefining;
  plan.cuts = mesh.cuts();
  for (Index node = first; node < std::ssize(mesh.nodes()); ++node) {
    const Vector weight = plan.chart.WeightOf(mesh.nodes()[node].point);
    // Folds are slowest near a perfect fit.
    const bool interpolates =
        problem_.wide &&
        RatiosOf(weight).cwiseQuotient(UnitRatios(problem_)).sum() <
            1e-3 * std::ranges::min(problem_.lambda_max);
    plan.tasks.push_back(
        {.weight = weight,
         .role = Role::kNode,
         .cross_validate = first == 0 || !interpolates,
         .round = plan.round,
         .index = static_cast<int>(node),
         .needs_freedom = node < Index{kCoarseNodesPerAxis} * dimension(),
         .accuracy = problem_.data ? kNodeAccuracy * settings_.tolerance : 0});
    ++plan.spent;
  }
}

void Sampler::AddAudit(const Map* map, int size, Plan& plan) const {
  plan.phase = Phase::kAuditing;
  Random random(settings_.seed, plan.round + 1);
  const std::vector<Draw> draws = DrawsOf(problem_);
  for (Index left = std::ssize(draws); const Draw draw : draws) {
    const Index count = (size - std::ssize(plan.tasks)) / left--;
    for (Task& task : DesignAudit(problem_, map, draw, count, random)) {
      task.round = plan.round;
      task.needs_freedom = task.cross_validate;
      if (problem_.data)
        task.accuracy =
            std::min(kLoosestAudit, kAuditAccuracy * settings_.tolerance);
      plan.tasks.push_back(std::move(task));
      ++plan.spent;
    }
  }
}

}  // namespace bezmap
