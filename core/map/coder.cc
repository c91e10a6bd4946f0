#include "core/map/coder.h"

#include <algorithm>
#include <cmath>

#include "core/base/status.h"
#include "core/map/correction.h"

namespace bezmap {

Coder::Coder(const Problem& problem, const Channels& channels,
             const ObjectiveModel* model)
    : problem_(problem),
      channels_(channels),
      at_(problem, channels),
      model_(model) {
  if (problem.has_loss())
    regularizer_ = std::make_unique<Regularizer>(problem.penalties);
}

void Coder::EncodeSolution(const Sample& sample, Eigen::Ref<Vector> entries) {
  const Vector solution = sample.ReadSolution();
  if (model_ != nullptr) {
    entries = model_->Encode(sample.task.weight, solution);
    return;
  }
  entries = solution;
  if (!channels_.thresholded || !regularizer_) return;
  regularizer_->SetWeight(sample.task.weight);
  entries -= Step() * sample.ReadGradient();
  regularizer_->AddSmoothGradient(-Step(), solution, entries);
}

void Coder::EncodeObjectives(const Sample& sample,
                             Eigen::Ref<Vector> entries) const {
  entries = sample.objectives;
  if (model_ != nullptr) entries -= model_->Objectives(sample.ReadSolution());
  if (channels_.gradient)
    entries[0] -= Trapezoid(*problem_.loss_model(), sample.ReadSolution(),
                            sample.ReadGradient());
}

bool Coder::DecodeByObjectives(const VectorView& weight,
                               Eigen::Ref<Vector> values) const {
  auto solution = values.head(at_.gradient);
  solution = model_->Decode(weight, solution);
  const bool finite = solution.allFinite();
  if (!finite) solution = model_->centre;
  if (channels_.objectives)
    values.segment(at_.objectives, problem_.objectives()) +=
        model_->Objectives(solution);
  return finite;
}

bool Coder::DecodeByLoss(bool null, Eigen::Ref<Vector> values) const {
  const LossModel& model = *problem_.loss_model();
  LossPoint point{values.head(at_.gradient),
                  values.segment(at_.gradient, at_.gradient),
                  values.segment(at_.intercept, problem_.predictors()),
                  values[at_.objectives]};
  point.loss += Trapezoid(model, point.beta, point.gradient);
  const bool solved =
      Correct(problem_, null ? nullptr : regularizer_.get(), point);
  values.head(at_.gradient) = point.beta;
  values.segment(at_.intercept, problem_.predictors()) = point.intercepts;
  values[at_.objectives] = point.loss;
  return solved;
}

Coder::Outcome Coder::Decode(const VectorView& weight,
                             Eigen::Ref<Vector> values) {
  if (!regularizer_)
    return model_ == nullptr || DecodeByObjectives(weight, values)
               ? Outcome::kDecoded
               : Outcome::kFailed;
  auto solution = values.head(at_.gradient);
  if (IsKnownNull(problem_, weight)) {
    if (channels_.gradient) DecodeByLoss(/*null=*/true, values);
    solution.setZero();
    return Outcome::kKnownNull;
  }
  regularizer_->SetWeight(weight);
  const bool failed =
      channels_.gradient && !DecodeByLoss(/*null=*/false, values);
  if (channels_.thresholded) regularizer_->Prox(Step(), solution);
  regularizer_->KeepWithinBounds(solution);
  return failed ? Outcome::kFailed : Outcome::kDecoded;
}

double Coder::UncorrelatedDegreesOfFreedom(const Sample& sample) {
  if (!regularizer_ || IsKnownNull(problem_, sample.task.weight)) return 0;
  regularizer_->SetWeight(sample.task.weight);
  return UncorrelatedDegreesOfFreedom(sample.ReadSolution());
}

// Wide data cannot tell its columns apart, so theirs is the figure for random
// ones: f = m c / (c + r) with c = 1 - f / rows, for m directions that each
// have the stiffness r.
double Coder::UncorrelatedDegreesOfFreedom(const VectorView& solution) const {
  const double saturating_rows = channels_.saturating_rows;
  if (!regularizer_) return 0;
  const double trace = regularizer_->ProxTrace(problem_.step, solution);
  if (saturating_rows == 0 || trace == 0) return trace;
  const double m = regularizer_->ProxTrace(1e-9 * problem_.step, solution);
  const double sum = m / saturating_rows + m / trace;
  return 2 * m /
         (sum + std::sqrt(std::max(sum * sum - 4 * m / saturating_rows, 0.0)));
}

absl::Status CheckOptimality(const Problem& problem, const Sample& sample,
                             double accuracy) {
  // Accuracies are estimates, and a worker may hold its numbers as floats.
  constexpr double kSlack = 3;
  constexpr double kRounding = 1e-5;
  Coder coder(problem, {.thresholded = true});
  Vector stepped(problem.outputs());
  coder.EncodeSolution(sample, stepped);
  const double size = sample.solution.norm();
  const double allowed =
      kSlack * accuracy * size + kRounding * (size + stepped.norm());
  coder.Decode(sample.task.weight, stepped);
  if (const double move = (stepped - sample.solution).norm();
      !(move <= allowed)) {
    return Invalid(
        "the solution is not a minimum by its own gradient: a proximal step "
        "moves it by ",
        move, ", and at most ", allowed, " is allowed");
  }
  for (Index m = 1; const PenaltyTerm& term : problem.penalties.terms) {
    const double value = TermValue(problem.penalties, term, sample.solution);
    const double scale = TermValue(
        problem.penalties,
        {term.is_quadratic() ? PenaltyTerm::Kind::kL2 : PenaltyTerm::Kind::kL1},
        sample.solution);
    if (std::abs(sample.objectives[m] - value) > kRounding * (value + scale)) {
      return Invalid("objectives[", m, "] is ", sample.objectives[m],
                     ", but the solution's ", problem.objective_names[m],
                     " is ", value);
    }
    ++m;
  }
  return absl::OkStatus();
}

}  // namespace bezmap
