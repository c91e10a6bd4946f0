#include "core/plan/settings.h"

#include "core/base/status.h"
#include "core/bezier/risk.h"

namespace bezmap {

absl::Status CheckSettings(const Settings& settings, const Problem& problem) {
  if (!(settings.tolerance > 0 && settings.tolerance < 1))
    return Invalid("tolerance is ", settings.tolerance,
                   " but must be between 0 and 1");
  if (settings.max_samples <= problem.objectives() ||
      settings.max_samples > DesignOptions::kMaxSamples) {
    return Invalid("max_samples is ", settings.max_samples, " but must be ",
                   problem.objectives() + 1, " to ",
                   DesignOptions::kMaxSamples);
  }
  if (settings.skip_map && !problem.data)
    return Invalid("skip_map is for a built-in problem");
  return settings.alpha ? CheckAlpha(problem, *settings.alpha)
                        : absl::OkStatus();
}

absl::StatusOr<Sampling> ChooseSampling(const Problem& problem,
                                        std::optional<FitMethod> method,
                                        const FitOptions& fit,
                                        std::optional<int> budget) {
  if (!problem.weights_known || !fit.degree || !budget)
    return Sampling{.leases = problem.weights_known &&
                              method != FitMethod::kInductiveSkeleton};
  if (method || fit.smoothness != 0)
    return Sampling{DesignFor(method.value_or(FitMethod::kAllAtOnce))};
  BEZMAP_ASSIGN_OR_RETURN(
      const RiskPlan plan,
      PlanRisk(static_cast<int>(problem.objectives()), *fit.degree, *budget));
  return Sampling{DesignFor(plan.recommended)};
}

absl::Status ApplySampling(const Sampling& sampling, DesignOptions grid,
                           const Problem& problem, Settings& settings) {
  const FitOptions& fit = settings.map.fit;
  BEZMAP_RETURN_IF_ERROR(
      CheckFitOptions(fit, problem.objectives(), problem.outputs()));
  if (!sampling.leases) {
    settings.design = Matrix(0, problem.objectives());
    return absl::OkStatus();
  }
  if (!problem.weights_known)
    return Invalid("with unknown weights there are none to lease");
  if (fit.method == FitMethod::kInductiveSkeleton &&
      sampling.design != DesignKind::kSkeleton &&
      sampling.design != DesignKind::kLattice) {
    return Invalid(
        "the inductive skeleton needs a design with weights on every face");
  }
  if (!sampling.design) return absl::OkStatus();
  grid.kind = *sampling.design;
  grid.vertices = static_cast<int>(problem.objectives());
  grid.samples = settings.max_samples;
  grid.degree = fit.degree.value_or(0);
  grid.seed = settings.seed;
  BEZMAP_ASSIGN_OR_RETURN(const Matrix design, MakeDesign(grid));
  if (const double size = BernsteinBasis::SizeOf(grid.vertices, grid.degree);
      static_cast<double>(design.rows()) < size) {
    return Invalid("the design has ", design.rows(), " weights but degree ",
                   grid.degree, " needs at least ", size);
  }
  settings.design = design;
  return absl::OkStatus();
}

}  // namespace bezmap
