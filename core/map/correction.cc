#include "core/map/correction.h"

#include <algorithm>
#include <memory>

#include "core/base/linear.h"
#include "core/solver/proximal_newton.h"

namespace bezmap {
namespace {

class QuadraticFunction final : public SmoothFunction {
 public:
  QuadraticFunction(const Matrix& hessian, Vector linear)
      : hessian_(hessian), linear_(std::move(linear)) {}

  const Family& family() const override {
    static const std::shared_ptr<const Family> kGaussian = MakeGaussian();
    return *kGaussian;
  }

  void Evaluate(std::span<Iterate* const> points) const override {
    for (Iterate* point : points) {
      point->gradient = linear_ + SumRows(hessian_, point->beta);
      point->value = point->beta.dot(point->gradient + linear_) / 2;
    }
  }

  std::unique_ptr<Hessian> HessianAt(const Iterate& /*point*/,
                                     const std::vector<int>& features,
                                     double /*damping*/) const override {
    return std::ssize(features) == hessian_.rows()
               ? ViewMatrixHessian(hessian_, hessian_.rows())
               : MakeMatrixHessian(BlockOf(hessian_, features));
  }

 private:
  const Matrix& hessian_;
  Vector linear_;
};

// Between the two expansions around this loss.
LossModel::Expansion ExpansionAt(const LossModel& model, double loss) {
  const auto& all = model.expansions;
  const auto below = std::ranges::find_if(
      all, [&](const auto& own) { return own.loss < loss; });
  if (below == all.begin()) return all.front();
  if (below == all.end()) return all.back();
  const LossModel::Expansion& above = below[-1];
  const double share = (loss - below->loss) / (above.loss - below->loss);
  return {
      loss, share * above.hessian + (1 - share) * below->hessian,
      share * above.intercept_slopes + (1 - share) * below->intercept_slopes};
}

}  // namespace

bool Correct(const Problem& problem, const Regularizer* regularizer,
             LossPoint& point) {
  const LossModel& model = *problem.loss_model();
  const LossModel::Expansion expansion = ExpansionAt(model, point.loss);
  const QuadraticFunction function(
      expansion.hessian,
      point.gradient - SumRows(expansion.hessian, point.beta));

  Iterate least{0, Vector::Zero(point.beta.size()), {}, 0, model.null_gradient};
  if (regularizer != nullptr) {
    const double step = regularizer->StepWithSmooth(problem.step);
    least.beta = point.beta - step * point.gradient;
    regularizer->AddSmoothGradient(-step, point.beta, least.beta);
    regularizer->Prox(step, least.beta);
    SolveSummary summary;
    ProximalNewton newton(function, *regularizer, least,
                          {problem.step, model.null_gradient.norm()}, summary);
    if (!ProximalNewton::Run({&newton, 1}).ok()) return false;
    least = newton.point();
  }
  point = {least.beta, least.gradient,
           point.intercepts -
               DotRows(expansion.intercept_slopes, least.beta - point.beta),
           point.loss - Trapezoid(model, point.beta, point.gradient) +
               Trapezoid(model, least.beta, least.gradient)};
  return true;
}

}  // namespace bezmap
