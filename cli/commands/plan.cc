#include <iostream>

#include "absl/strings/str_join.h"
#include "cli/command.h"
#include "cli/flag_values.h"
#include "cli/output/json.h"
#include "cli/output/map_files.h"
#include "cli/pairs.h"
#include "core/base/status.h"
#include "core/bezier/risk.h"
#include "io/files.h"
#include "io/number.h"
#include "proto/enums.h"
#include "spdlog/fmt/fmt.h"

namespace bezmap {
namespace {

using Fit = v1::FitSettings;

void PrintPlan(const RiskPlan& plan) {
  std::cout << fmt::format(
      "Expected squared error, in units of the noise's variance times the "
      "outputs:\n"
      "  all-at-once         {:.4g}\n  inductive-skeleton  {:.4g}\n\n"
      "level  face vertices  coefficient  samples\n",
      plan.all_at_once_risk, plan.skeleton_risk);
  for (size_t m = 0; m < plan.skeleton_samples.size(); ++m) {
    std::cout << fmt::format("{:>5}{:>15}{:>13.4g}{:>9}\n", m, m + 1,
                             plan.skeleton_coefficients[m],
                             plan.skeleton_samples[m]);
  }
  std::cout << "\nRecommended: " << MethodName(plan.recommended)
            << ", if the truth is a simplex of this degree plus noise.\n";
}

class PlanCommand final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return {
        {"--objectives", &objectives_, "The number of objectives", kRequired},
        {"--degree", &degree_, "The degree to fit", kRequired},
        {"--samples", &samples_, "How many weights can be solved", kRequired},
        {"--json", &json_, "Print JSON"},
        {"--out", &out_, "Write the weights to solve to this CSV file"},
        {"--design", &design_,
         "skeleton, uniform, sobol, lattice or elastic-net-grid (default: as "
         "recommended)"},
        {"--seed", &seed_, "Fixes the random weights"},
        {"--lambdas", &grid_.lambdas, "The elastic-net grid's lambdas"},
        {"--alphas", &grid_.alphas, "Its alphas"},
        {"--base", &grid_.base, "How its lambdas crowd toward zero"}};
  }

  absl::Status Run() override {
    if (samples_ > DesignOptions::kMaxSamples) {
      return Invalid("--samples may be at most ", DesignOptions::kMaxSamples);
    }
    if (out_.empty() && !design_.empty())
      return Invalid("--design goes with --out");
    BEZMAP_ASSIGN_OR_RETURN(const RiskPlan plan,
                            PlanRisk(objectives_, degree_, samples_));
    if (!out_.empty()) BEZMAP_RETURN_IF_ERROR(WriteWeights(plan));
    json_ ? PrintJson(plan) : PrintPlan(plan);
    return absl::OkStatus();
  }

 private:
  absl::Status WriteWeights(const RiskPlan& plan) const {
    BEZMAP_RETURN_IF_ERROR(CheckOutput(out_, {}));
    BEZMAP_ASSIGN_OR_RETURN(
        const int design,
        At(ParseChoice(*Fit::Design_descriptor(), "DESIGN_", design_),
           "--design"));
    const absl::StatusOr<DesignKind> kind =
        design == Fit::DESIGN_UNSPECIFIED
            ? DesignFor(plan.recommended)
            : kDesigns.FromProto(static_cast<Fit::Design>(design));
    if (!kind.ok()) {
      return Invalid("--design ", design_, " has no list of weights");
    }
    DesignOptions options = grid_;
    options.kind = *kind;
    options.vertices = objectives_;
    options.samples = samples_;
    options.degree = degree_;
    options.seed = seed_;
    BEZMAP_ASSIGN_OR_RETURN(const Matrix weights, MakeDesign(options));
    std::string text;
    for (const auto& weight : weights.rowwise()) {
      text += absl::StrJoin(
          weight.begin(), weight.end(), ",",
          [](std::string* out, double value) { AppendNumber(value, *out); });
      text += '\n';
    }
    return WriteFile(out_, text);
  }

  int objectives_ = 0;
  int degree_ = 0;
  int samples_ = 0;
  uint64_t seed_ = 0;
  DesignOptions grid_;
  std::string out_;
  std::string design_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakePlan() { return std::make_unique<PlanCommand>(); }

}  // namespace bezmap
