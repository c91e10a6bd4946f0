#include "core/plan/sampler.h"

#include <algorithm>
#include <cmath>

#include "core/base/status.h"
#include "core/map/fit/refinement.h"
#include "core/plan/audit.h"
#include "core/plan/forecast.h"

namespace bezmap {
namespace {

// The constants are empirical.
constexpr int kAuditPerDraw = 32;
// A finer mesh hides its error in fewer places, so its audit looks at more.
constexpr int kSamplesPerAudit = 8;
// An audit is worth its cost once its bound is expected to be this far inside.
constexpr double kAuditMargin = 0.85;
// One in this many of a mesh's audit has folds, unless cv_mean has jumps to
// find.
constexpr int kAuditsPerValidation = 4;
// For one simplex, that starts after this many.
constexpr int kSamplesAllValidated = 500;
// Folds cost ten solves, so a cell's new nodes get them only if its cv_mean is
// off by this share of what is allowed.
constexpr double kWorthValidating = 0.6;
// Budgets of this many audits keep one back, to end with a measured error.
constexpr int kAuditsToReserve = 6;
// As shares of the map's tolerance. An audit measures what the nodes' add.
constexpr double kNodeAccuracy = 0.1;
constexpr double kAuditAccuracy = 0.01;
// cv_mean is held to the same accuracy at every tolerance.
constexpr double kLoosestWithFolds = 1e-3;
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
    for (int m = 0; !problem_.has_loss() && m <= dimension(); ++m) {
      plan.tasks.push_back({.weight = Vector::Unit(dimension() + 1, m),
                            .role = Role::kNode,
                            .round = plan.round,
                            .index = m});
      ++plan.spent;
    }
    AddAudit(nullptr,
             std::min(size, SampleLimit(problem_, settings_) - plan.spent),
             plan);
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
    AddAudit(&assessment, std::min(left, std::max(AuditSize(), plan.spent / 2)),
             plan);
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
  // An estimate's expected square, over that at which an audit is due.
  double Excess(const Assessment& assessment, const Plan& plan,
                size_t k) const {
    return assessment.ExpectedSquare(plan, k) /
           std::pow(kAuditMargin * (k == assessment.validation()
                                        ? kValidationTolerance
                                        : settings_.tolerance),
                    2);
  }

  double WorstExcess(const Assessment& assessment, const Plan& plan) const {
    double worst = 0;
    for (size_t k = 0; k < assessment.estimates().size(); ++k)
      worst = std::max(worst, Excess(assessment, plan, k));
    return worst;
  }

  std::vector<DrawError> DrawErrors(const Assessment& assessment,
                                    const Plan& plan) const {
    std::vector<DrawError> errors;
    for (Draw& draw : DrawsOf(problem_)) {
      const size_t k = errors.size();
      const ErrorEstimate& estimate = assessment.estimates()[k];
      const double factor =
          estimate.total > 0 ? Excess(assessment, plan, k) / estimate.total : 0;
      errors.push_back({std::move(draw), estimate.parts});
      for (double& part : errors.back().parts) part *= factor;
    }
    return errors;
  }

  // Returns whether the new nodes are forecast to make an audit due.
  bool Refine(const Assessment& assessment, int budget, Plan& plan) const {
    const Mesh& mesh = *assessment.map().mesh;
    const size_t validation = assessment.validation();
    const double worst = WorstExcess(assessment, plan);
    const auto lags = [&](size_t k) {
      return Excess(assessment, plan, k) >= std::min(worst, 1.0);
    };
    const auto needs_folds = [&](size_t cell) {
      return lags(validation) &&
             assessment.estimates()[validation].counted[cell] *
                     plan.calibration[validation] >
                 std::pow(kWorthValidating * kValidationTolerance, 2);
    };
    std::vector<double> priorities(mesh.cells().size());
    for (size_t k = 0; k < assessment.estimates().size() && worst > 0; ++k) {
      if (!lags(k)) continue;
      const ErrorEstimate& estimate = assessment.estimates()[k];
      // Each counts by the square root of its excess, so that all advance
      // together.
      const double factor =
          std::sqrt(Excess(assessment, plan, k)) / estimate.total;
      for (size_t c = 0; c < priorities.size(); ++c) {
        if (k != validation || needs_folds(c))
          priorities[c] += factor * estimate.parts[c];
      }
    }
    // A cut removes about two thirds of a cell's squared error.
    const double share = std::clamp(1.5 * (1 - 1 / worst), 0.25, 0.7);
    const Index known = std::ssize(mesh.nodes());
    Mesh finer = RefineMesh(mesh, priorities, share, known + budget);
    bool suffices = false;
    // A custom solve may take long, and a fleet waits at the end of each round.
    if (!problem_.has_loss()) {
      // Noise would draw a forecast on for ever, so it goes only as far as it
      // takes to see a stall.
      Leap leap = RefineAhead(mesh, plan.chart, DrawErrors(assessment, plan),
                              kStallGrowth * known, known + budget);
      suffices = leap.suffices;
      if (leap.mesh.nodes().size() > finer.nodes().size())
        finer = std::move(leap.mesh);
    }
    AddNodeTasks(finer, known, plan, [&](Index node) {
      size_t cell = finer.nodes()[node].parent;
      while (cell >= priorities.size()) cell = finer.cells()[cell].parent;
      // A custom problem's selection comes later, and may lack a cv_se until
      // then.
      return !problem_.data || needs_folds(cell);
    });
    return suffices;
  }

  void AddTasks(const Assessment& assessment, bool audited, bool stalled,
                Plan& plan) const override {
    const int limit = SampleLimit(problem_, settings_);
    const int left = limit - plan.spent;
    const bool affordable = left >= AuditSize();
    const bool may_audit = affordable && !audited;
    const bool ready = may_audit && WorstExcess(assessment, plan) <= 1;
    const bool reserve = affordable && HasAmpleBudget();
    // After a failed audit, what is left is shared with a smaller one.
    const int kept = audited
                         ? std::clamp(left / 2, AuditSize(), AuditSize(limit))
                         : AuditSize(limit);
    const bool suffices = !ready && !stalled &&
                          Refine(assessment, left - (reserve ? kept : 0), plan);
    const int size = std::min(limit - plan.spent, AuditSize(plan.spent));
    // The last few nodes are not worth a round of their own.
    const bool joins =
        suffices && reserve && std::ssize(plan.tasks) <= AuditSize(plan.spent);
    if (plan.tasks.empty() ? may_audit : joins)
      AddAudit(&assessment, size, plan);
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
  return std::max(kAuditPerDraw * static_cast<int>(DrawsOf(problem_).size()),
                  samples / kSamplesPerAudit);
}

bool Sampler::HasAmpleBudget() const {
  return SampleLimit(problem_, settings_) >= kAuditsToReserve * AuditSize();
}

bool Sampler::IsLastRound(const Plan& plan) const {
  return plan.phase == Phase::kAuditing &&
         SampleLimit(problem_, settings_) - plan.spent < AuditSize();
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

void Sampler::AddNodeTasks(const Mesh& mesh, Index first, Plan& plan,
                           absl::FunctionRef<bool(Index)> needs_folds) const {
  plan.phase = Phase::kRefining;
  plan.cuts = mesh.cuts();
  for (Index node = first; node < std::ssize(mesh.nodes()); ++node) {
    const bool with_folds = needs_folds(node);
    const double accuracy = std::min(kNodeAccuracy * settings_.tolerance,
                                     with_folds ? kLoosestWithFolds : 1);
    plan.tasks.push_back(
        {.weight = plan.chart.WeightOf(mesh.nodes()[node].point),
         .role = Role::kNode,
         .cross_validate = with_folds,
         .round = plan.round,
         .index = static_cast<int>(node),
         .needs_freedom = node < Index{kCoarseNodesPerAxis} * dimension(),
         .accuracy = problem_.data ? accuracy : 0});
    ++plan.spent;
  }
}

void Sampler::AddAudit(const Assessment* assessment, int size,
                       Plan& plan) const {
  plan.phase = Phase::kAuditing;
  Random random(settings_.seed, plan.round + 1);
  const std::vector<Draw> draws = DrawsOf(problem_);
  // It has any nodes that this round adds to the assessed map.
  const std::shared_ptr<const Mesh> mesh = MeshOf(plan).value();
  const Index end = std::ssize(plan.tasks) + size;
  for (int k = 0; k < std::ssize(draws); ++k) {
    const Index count =
        (end - std::ssize(plan.tasks)) / (std::ssize(draws) - k);
    const std::vector<double> squares =
        mesh ? ForecastSquares(*mesh, assessment->estimates()[k].counted)
             : std::vector<double>();
    std::vector<Task> tasks = DesignAudit(problem_, plan.chart, mesh.get(),
                                          squares, draws[k], count, random);
    for (int turn = random.Below(kAuditsPerValidation); Task& task : tasks) {
      task.round = plan.round;
      task.index = k;
      task.needs_freedom = !is_meshed();
      // One simplex has no other samples to fit cv_mean to.
      const bool is_due =
          problem_.stepwise_measure || turn++ % kAuditsPerValidation == 0;
      task.cross_validate = is_meshed() ? draws[k].tuning && is_due
                                        : is_due || !problem_.data ||
                                              plan.spent < kSamplesAllValidated;
      if (problem_.data)
        task.accuracy =
            std::min(kAuditAccuracy * settings_.tolerance, kLoosestWithFolds);
      plan.tasks.push_back(std::move(task));
      ++plan.spent;
    }
  }
}

}  // namespace bezmap
