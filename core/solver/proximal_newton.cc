#include "core/solver/proximal_newton.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/solver/methods.h"
#include "core/solver/newton_system.h"
#include "core/solver/quadratic.h"
#include "core/solver/wide_solver.h"
#include "core/solver/working_set.h"

namespace bezmap {
namespace {

// Separable classes at no penalty take the most, about a tenth of this.
constexpr int kMaxSteps = 300;
// Dampings are shares of the loss's typical curvature, and empirical. Rows
// beyond a kink have no curvature, so a start far off needs some at once.
constexpr double kKinkDamping = 0.01;
constexpr double kLeastBacktrackDamping = 1e-4;
// Empirical: the relative residual at which to stop, for each unit of accuracy.
constexpr double kResidualShare = 0.03;
// An exact solve's residual, over the gradient at zero. It falls with the
// loss's steepness, as far as the gradient's rounding allows.
constexpr double kExactResidual = 1e-10;
constexpr double kLeastResidual = 1e-14;
// It keeps steps finite where the loss has underflowed.
constexpr double kLeastSteepness = 1e-7;
// A Hessian is kept while each step leaves at most this share of the residual,
// and its features hold this share of what is left.
constexpr double kGoodRate = 0.35;
constexpr double kCoveredShare = 0.7;
// A model of the loss is not worth solving far beyond its own accuracy: these
// shares of the residual, where solving is cheap and where it is not.
constexpr double kMatrixForcing = 1e-3;
constexpr double kFactorForcing = 0.02;
// After a move this small, the last Hessian gives the degrees of freedom.
constexpr double kSmallMove = 0.03;

}  // namespace

ProximalNewton::ProximalNewton(const SmoothFunction& loss,
                               Regularizer regularizer, Iterate start,
                               const Options& options, SolveSummary& summary)
    : loss_(loss),
      regularizer_(std::move(regularizer)),
      options_(options),
      summary_(summary),
      point_(std::move(start)),
      damping_(loss.family().traits().smooth ? 0 : kKinkDamping) {
  // With no pull at zero, zero is the minimum.
  if (options.gradient_scale == 0) point_.beta.setZero();
  regularizer_.KeepWithinBounds(point_.beta);
}

void ProximalNewton::WarmStart(const WideSolver& solver,
                               std::span<ProximalNewton> newtons,
                               const Vector& hint) {
  if (!UsesFloatSweeps(newtons[0].regularizer_)) return;
  std::vector<WideSolver::Job> jobs;
  std::vector<ProximalNewton*> owners;
  for (ProximalNewton& newton : newtons) {
    if (newton.options_.gradient_scale == 0) continue;
    jobs.push_back(
        {&newton.regularizer_, &newton.point_, newton.NeedsGradient()});
    owners.push_back(&newton);
  }
  const double accuracy = newtons[0].options_.accuracy;
  solver.Run(jobs, std::max(accuracy, WideSolver::kBestAccuracy), hint,
             newtons[0].summary_);
  for (size_t k = 0; k < jobs.size() && accuracy >= WideSolver::kBestAccuracy;
       ++k)
    owners[k]->settled_ = jobs[k].settled;
}

absl::Status ProximalNewton::Run(std::span<ProximalNewton> newtons) {
  std::vector<ProximalNewton*> open;
  for (ProximalNewton& newton : newtons) {
    if (!newton.settled_ || newton.NeedsGradient()) open.push_back(&newton);
  }
  if (open.empty()) return absl::OkStatus();
  for (int step = 0; step < kMaxSteps; ++step) {
    std::vector<Iterate*> points(open.size());
    std::ranges::transform(open, points.begin(), [](ProximalNewton* newton) {
      return &newton->point_;
    });
    open[0]->loss_.Evaluate(points);
    std::erase_if(open, [](ProximalNewton* newton) { return newton->Step(); });
    if (open.empty()) return absl::OkStatus();
  }
  const int fold = open[0]->point_.split;
  return absl::InternalError(
      absl::StrCat("the solver did not converge",
                   fold > 0 ? absl::StrCat(" without fold ", fold) : "",
                   ": its KKT residual stayed at ", open[0]->last_.residual));
}

absl::Status ProximalNewton::MoveToEquivalent(Regularizer regularizer,
                                              Vector beta) {
  regularizer_ = std::move(regularizer);
  point_.beta = std::move(beta);
  regularizer_.KeepWithinBounds(point_.beta);
  last_ = {};
  backtracks_ = 0;
  return options_.accuracy > 0 ? absl::OkStatus() : Run({this, 1});
}

// Folds solved to low accuracy skip the KKT check over all features.
bool ProximalNewton::NeedsGradient() const {
  return point_.split == 0 || options_.accuracy < WideSolver::kBestAccuracy;
}

double ProximalNewton::Steepness() const {
  const Family::Traits& traits = loss_.family().traits();
  if (!traits.smooth || point_.row_curvatures.size() == 0 ||
      options_.gradient_scale == 0)
    return 1;
  // Rows that are far on the wrong side have no curvature, but still a slope.
  return std::min(
      1.0,
      std::max({kLeastSteepness,
                options_.step * point_.row_curvatures.sum() / traits.predictors,
                point_.gradient.norm() / options_.gradient_scale}));
}

double ProximalNewton::TypicalCurvature() const {
  return 1 / options_.step + regularizer_.ridge().minCoeff();
}

double ProximalNewton::Bound(double steepness) const {
  // At the minimum the gradient on the support is what the penalties hold back.
  const double held =
      (point_.beta.array() != 0).select(point_.gradient, 0).norm();
  return std::max(
      {std::max(kExactResidual * steepness, kLeastResidual) *
               options_.gradient_scale +
           regularizer_.Rounding(point_.beta, options_.step / steepness),
       kExactError * regularizer_.ridge().minCoeff() * point_.beta.norm(),
       kResidualShare * options_.accuracy *
           std::min(held, TypicalCurvature() * point_.beta.norm())});
}

bool ProximalNewton::IsCloseEnough(double bound) const {
  if (residual_ <= bound || options_.gradient_scale == 0) return true;
  // A map answers with a proximal gradient step, which must not undo it.
  if (residual_ > TypicalCurvature() * options_.accuracy * point_.beta.norm())
    return false;
  if (settled_) return true;
  // Quasi-Newton steps shrink as their residuals do.
  const double rate = residual_ / last_.residual;
  return hessian_ && backtracks_ == 0 && rate > 0 && rate < kGoodRate &&
         rate * (point_.beta - last_.beta).norm() <
             0.1 * kResidualShare * options_.accuracy * point_.beta.norm();
}

bool ProximalNewton::HessianCoversSupport() const {
  return hessian_ && (point_.beta(features_).array() != 0).count() ==
                         (point_.beta.array() != 0).count();
}

bool ProximalNewton::CanKeepHessian(const Vector& subgradient) const {
  return HessianCoversSupport() && backtracks_ == 0 &&
         residual_ <= kGoodRate * last_.residual &&
         subgradient(features_).norm() >= kCoveredShare * residual_;
}

void ProximalNewton::RenewHessian(double damping, bool exact) {
  // A chain cannot be cut, so all its features count as nonzeros.
  features_ = ChooseWorkingSet(
      regularizer_.is_chained()
          ? Vector::Constant(point_.beta.size(), kInfinity)
          : regularizer_.KktViolation(point_.beta, point_.gradient));
  hessian_ = loss_.HessianAt(point_, features_, damping / options_.step);
  if (StoresHessian(*hessian_))
    hessian_ = MakeMatrixHessian(exact ? hessian_->Whole() : hessian_->Model());
}

bool ProximalNewton::Step() {
  Vector gradient = point_.gradient;
  regularizer_.AddSmoothGradient(1, point_.beta, gradient);
  const double steepness = Steepness();
  const Vector subgradient = regularizer_.Subgradient(
      point_.beta, gradient, options_.step / steepness);
  residual_ = subgradient.norm();
  const double bound = Bound(steepness);
  if (IsCloseEnough(bound)) return true;

  const double objective = point_.value + regularizer_.Value(point_.beta) +
                           point_.beta.dot(gradient - point_.gradient) / 2;
  const double rounding = 1e-12 * (std::abs(last_.objective) +
                                   last_.beta.squaredNorm() / options_.step);
  if (last_.beta.size() > 0 && !(objective <= last_.objective + rounding)) {
    const double kept = ++backtracks_ == 1 ? 0.5 : 0.2;
    point_.beta = last_.beta + kept * (point_.beta - last_.beta);
    point_.intercepts = last_.intercepts;
    return false;
  }
  summary_.Count(Method::kProximalNewton);
  const bool quadratic = loss_.family().traits().least_squares;
  if (last_.beta.size() > 0 && !quadratic) {
    damping_ = backtracks_ > 1
                   ? std::clamp(10 * damping_, kLeastBacktrackDamping, 1.0)
                   : damping_ / (backtracks_ == 0 ? 10 : 1);
  }
  const bool renews = !CanKeepHessian(subgradient);
  // Where a fresh model made little headway, the model may be to blame.
  const bool exact =
      std::exchange(renewed_, renews) && residual_ > kGoodRate * last_.residual;
  if (renews) {
    RenewHessian(damping_, exact);
  } else if (!quadratic && last_.beta.size() > 0) {
    hessian_ = UpdateHessian(*hessian_, (point_.beta - last_.beta)(features_),
                             (point_.gradient - last_.gradient)(features_));
  }
  last_ = {point_.beta, point_.gradient, point_.intercepts, objective,
           residual_};
  backtracks_ = 0;

  const double share =
      quadratic ? 0 : (hessian_->is_matrix() ? kMatrixForcing : kFactorForcing);
  const Regularizer part = regularizer_.Restrict(features_);
  const double inner_bound =
      options_.accuracy > 0 && hessian_->is_matrix() ? bound / 20 : bound / 2;
  Vector moved =
      MinimizeQuadratic({*hessian_, part, options_.step / steepness,
                         std::max(inner_bound, share * residual_), summary_},
                        {point_.beta(features_), gradient(features_)});
  part.KeepWithinBounds(moved);
  point_.beta(features_) = moved;
  // Any other kind is quick to renew, and may hold much memory.
  if (!hessian_->is_matrix()) hessian_.reset();
  return false;
}

double ProximalNewton::DegreesOfFreedom(bool rough) {
  const bool quadratic = loss_.family().traits().least_squares;
  const bool near = rough && loss_.family().traits().smooth &&
                    last_.beta.size() > 0 &&
                    point_.beta.isApprox(last_.beta, kSmallMove);
  if (!HessianCoversSupport() || !(quadratic || near))
    RenewHessian(0, /*exact=*/!rough);
  const double freedom = bezmap::DegreesOfFreedom(
      *hessian_,
      regularizer_.Restrict(features_).CurvatureAt(point_.beta(features_), 0),
      features_);
  if (!hessian_->is_matrix()) hessian_.reset();
  return freedom;
}

void ProximalNewton::ReuseHessian(const ProximalNewton& other) {
  features_ = other.features_;
  hessian_ = other.hessian_;
}

}  // namespace bezmap
