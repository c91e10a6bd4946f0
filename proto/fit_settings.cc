#include "proto/fit_settings.h"

#include "core/base/status.h"
#include "core/bezier/risk.h"
#include "proto/fields.h"

namespace bezmap {
namespace {

using Fit = v1::FitSettings;

absl::Status ChooseDesign(Fit& fit, int objectives, bool has_budget,
                          int samples) {
  const bool wants_skeleton = fit.method() == Fit::METHOD_INDUCTIVE_SKELETON;
  if (!fit.unknown_weights() && fit.has_degree() && has_budget) {
    bool skeleton = wants_skeleton;
    if (fit.method() == Fit::METHOD_UNSPECIFIED && fit.smoothness() == 0) {
      BEZMAP_ASSIGN_OR_RETURN(const RiskPlan plan,
                              PlanRisk(objectives, fit.degree(), samples));
      skeleton = plan.recommended == FitMethod::kInductiveSkeleton;
    }
    fit.set_design(skeleton ? Fit::DESIGN_SKELETON : Fit::DESIGN_UNIFORM);
  } else {
    fit.set_design(fit.unknown_weights() || wants_skeleton
                       ? Fit::DESIGN_NONE
                       : Fit::DESIGN_ADAPTIVE);
  }
  return absl::OkStatus();
}

absl::StatusOr<MapOptions> ParseOptions(const Fit& fit,
                                        const Problem& problem) {
  const Doubles& initial = fit.initial_control_points();
  if (initial.size() % problem.outputs() != 0) {
    return Invalid("initial_control_points is not rows of ", problem.outputs(),
                   " values");
  }
  MapOptions options{
      {.degree = fit.has_degree() ? std::optional(fit.degree()) : std::nullopt,
       .method = static_cast<FitMethod>(fit.method() - 1),
       .smoothness = fit.smoothness(),
       .initial = Eigen::Map<const Matrix>(initial.data(),
                                           initial.size() / problem.outputs(),
                                           problem.outputs()),
       .frozen = ListOf(fit.frozen())},
      fit.one_simplex(),
      static_cast<Scaling>(fit.normalization())};
  BEZMAP_RETURN_IF_ERROR(
      CheckFitOptions(options.fit, problem.objectives(), problem.outputs()));
  return options;
}

DesignOptions DesignOf(const Fit& fit, int objectives, int samples,
                       uint64_t seed) {
  DesignOptions options{FromProto(fit.design()), objectives, samples,
                        fit.degree(), seed};
  if (fit.has_grid_lambdas()) options.lambdas = fit.grid_lambdas();
  if (fit.has_grid_alphas()) options.alphas = fit.grid_alphas();
  if (fit.has_grid_base()) options.base = fit.grid_base();
  return options;
}

}  // namespace

DesignKind FromProto(Fit::Design design) {
  return static_cast<DesignKind>(design - Fit::DESIGN_UNIFORM);
}

absl::Status ParseFitSettings(Fit& fit, const Problem& problem, bool has_budget,
                              Settings& settings) {
  if (problem.has_loss())
    return Invalid("these settings are for a problem without penalties");
  if (!Fit::Method_IsValid(fit.method()) ||
      !Fit::Design_IsValid(fit.design()) ||
      !Fit::Normalization_IsValid(fit.normalization())) {
    return Invalid("the method, design or normalization is unknown");
  }
  const int objectives = static_cast<int>(problem.objectives());
  if (fit.design() == Fit::DESIGN_UNSPECIFIED) {
    BEZMAP_RETURN_IF_ERROR(
        ChooseDesign(fit, objectives, has_budget, settings.max_samples));
  }
  if (fit.method() == Fit::METHOD_UNSPECIFIED) {
    fit.set_method(fit.design() == Fit::DESIGN_SKELETON
                       ? Fit::METHOD_INDUCTIVE_SKELETON
                       : Fit::METHOD_ALL_AT_ONCE);
  }
  BEZMAP_ASSIGN_OR_RETURN(settings.map, ParseOptions(fit, problem));
  if (fit.design() == Fit::DESIGN_NONE) {
    settings.design = Matrix(0, objectives);
    return absl::OkStatus();
  }
  if (fit.unknown_weights())
    return Invalid("with unknown weights there are none to lease");
  if (fit.method() == Fit::METHOD_INDUCTIVE_SKELETON &&
      fit.design() != Fit::DESIGN_SKELETON &&
      fit.design() != Fit::DESIGN_LATTICE) {
    return Invalid(
        "the inductive skeleton needs a design with weights on every face");
  }
  if (fit.design() == Fit::DESIGN_ADAPTIVE) return absl::OkStatus();
  BEZMAP_ASSIGN_OR_RETURN(
      const Matrix design,
      MakeDesign(
          DesignOf(fit, objectives, settings.max_samples, settings.seed)));
  if (const double size = BernsteinBasis::SizeOf(objectives, fit.degree());
      static_cast<double>(design.rows()) < size) {
    return Invalid("the design has ", design.rows(), " weights but degree ",
                   fit.degree(), " needs at least ", size);
  }
  settings.design = design;
  return absl::OkStatus();
}

}  // namespace bezmap
