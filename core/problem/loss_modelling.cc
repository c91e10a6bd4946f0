#include "core/problem/loss_modelling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/base/cholesky.h"
#include "core/base/linear.h"
#include "core/problem/draws.h"

namespace bezmap {
namespace {

// Empirical: where the loss is expanded, as shares of the tuning range. Its
// Hessian changes little below them, unless the models are overfit.
constexpr std::array kDepths = {0.05, 0.2, 0.35, 0.5};
constexpr double kAccuracy = 1e-2;
// Rows beyond a kink have no curvature, and may leave the Hessian singular.
constexpr double kKinkDamping = 0.01;

std::vector<LossModel::Fold> ModelFolds(const Loss& loss,
                                        const DataSummary& data, bool centred) {
  const Index count = data.target_means.size();
  const Vector scales = ByPredictor(data.scales, count).row(0);
  const Index width = scales.size() + count;
  Index values = 0;
  for (const Index rows : data.fold_sizes)
    values += std::min(rows - 1, width) * width;
  if (values > LossModel::kMaxFoldValues ||
      std::ranges::min(data.fold_sizes) < LossModel::kLeastFoldRows)
    return {};

  Vector units(width);
  units << (scales.array() > 0).cast<double>(),
      Vector::Constant(count, data.target_scale);
  std::vector<LossModel::Fold> folds;
  Vector mean = Vector::Zero(width);
  double weight = 0;
  for (int split = 1; const Index rows : data.fold_sizes) {
    const Moments moments = loss.MomentsOfFold(split++);
    folds.push_back({moments.means.cwiseProduct(units),
                     FactorSemidefinite(moments.scatter / moments.weight,
                                        std::min(rows - 1, width)) *
                         units.asDiagonal()});
    mean += moments.weight * folds.back().means;
    weight += moments.weight;
  }
  if (!centred) return folds;
  for (LossModel::Fold& fold : folds) fold.means -= mean / weight;
  return folds;
}

// Down the path of an even mix. One that fails only makes for a poorer model.
std::vector<LossModel::Expansion> Expand(const Solver& solver,
                                         const Problem& problem,
                                         double constant) {
  const Loss& loss = solver.loss();
  const Vector mix = UnitRatios(problem);
  std::vector<int> features(problem.outputs());
  std::ranges::iota(features, 0);
  std::vector<LossModel::Expansion> expansions;
  Vector start;
  SolveSummary summary;
  for (const double depth : kDepths) {
    const auto solved = solver.SolveWhole(
        WeightOfRatios(TopStrength(problem, mix) *
                       std::pow(problem.tuning_depth(), depth) * mix),
        start, kAccuracy, summary);
    if (!solved.ok()) break;
    Iterate point = solved->point();
    loss.Evaluate(std::array{&point});
    start = point.beta;
    if (!expansions.empty() &&
        !(point.value + constant < expansions.back().loss))
      continue;
    const double damping = loss.family().traits().smooth ? 0 : kKinkDamping;
    expansions.push_back({point.value + constant,
                          loss.HessianAt(point, features, damping)->Whole(),
                          loss.InterceptSlopes(point)});
    if (loss.family().traits().least_squares) break;
  }
  return expansions;
}

}  // namespace

std::shared_ptr<const LossModel> ModelLoss(const Solver& solver,
                                           const Problem& problem,
                                           bool folds_suffice,
                                           double constant) {
  if (!problem.data || problem.outputs() > LossModel::kMaxCoefficients ||
      solver.null().gradient.isZero(0))
    return nullptr;
  LossModel model;
  if (problem.family->traits().least_squares && folds_suffice)
    model.folds =
        ModelFolds(solver.loss(), *problem.data, problem.has_intercept);
  if (!model.is_exact()) {
    model.expansions = Expand(solver, problem, constant);
    model.null_gradient = solver.null().gradient;
  }
  if (!CheckLossModel(model, problem.outputs() / problem.predictors(),
                      problem.predictors(),
                      std::ssize(problem.data->fold_sizes))
           .ok())
    return nullptr;
  return std::make_shared<LossModel>(std::move(model));
}

}  // namespace bezmap
