#include "core/problem/loss_modelling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/base/linear.h"
#include "core/problem/draws.h"

namespace bezmap {
namespace {

// What is left of a variance after this share of it is rounding.
constexpr double kRounding = 1e-14;
// Empirical: where the loss is expanded, as shares of the tuning range. Its
// Hessian changes little below them, unless the models are overfit.
constexpr std::array kDepths = {0.05, 0.2, 0.35, 0.5};
constexpr double kAccuracy = 1e-2;
// Rows beyond a kink have no curvature, and may leave the Hessian singular.
constexpr double kKinkDamping = 0.01;

// F with F' F = covariance, by Cholesky's method with pivoting, which ends at
// the rank. A constant's column is exactly zero.
Matrix FactorOf(const Matrix& covariance, Index most_rank) {
  const Vector variances = covariance.diagonal();
  Vector left = variances;
  Matrix factor(most_rank, variances.size());
  Index rank = 0;
  for (Index pivot = 0; rank < most_rank; ++rank) {
    if ((variances.array() > 0)
            .select(left.array() / variances.array(), 0)
            .maxCoeff(&pivot) <= kRounding)
      break;
    const Vector row =
        (covariance.row(pivot).transpose() -
         SumRows(factor.topRows(rank), factor.col(pivot).head(rank))) /
        std::sqrt(left[pivot]);
    factor.row(rank) = row;
    left -= row.cwiseAbs2();
    left[pivot] = 0;
  }
  return factor.topRows(rank);
}

std::vector<LossModel::Fold> ModelFolds(const Loss& loss,
                                        const DataSummary& data) {
  const Index width = data.scales.size() + 1;
  Index values = 0;
  for (const Index rows : data.fold_sizes)
    values += std::min(rows - 1, width) * width;
  if (values > LossModel::kMaxFoldValues ||
      std::ranges::min(data.fold_sizes) < LossModel::kLeastFoldRows)
    return {};

  Vector units(width);
  units << (data.scales.array() > 0).cast<double>(), data.target_scale;
  std::vector<LossModel::Fold> folds;
  Vector mean = Vector::Zero(width);
  double weight = 0;
  for (int split = 1; const Index rows : data.fold_sizes) {
    const Moments moments = loss.MomentsOfFold(split++);
    folds.push_back(
        {moments.means.cwiseProduct(units),
         FactorOf(moments.scatter / moments.weight, std::min(rows - 1, width)) *
             units.asDiagonal()});
    mean += moments.weight * folds.back().means;
    weight += moments.weight;
  }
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
  std::iota(features.begin(), features.end(), 0);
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
                                           Measure measure, double constant) {
  if (!problem.data || problem.outputs() > LossModel::kMaxFeatures ||
      solver.null().gradient.isZero(0))
    return nullptr;
  LossModel model;
  if (problem.family->traits().least_squares &&
      measure != Measure::kAbsoluteError)
    model.folds = ModelFolds(solver.loss(), *problem.data);
  if (!model.is_exact()) {
    model.expansions = Expand(solver, problem, constant);
    model.null_gradient = solver.null().gradient;
  }
  if (!CheckLossModel(model, problem.outputs(),
                      std::ssize(problem.data->fold_sizes))
           .ok())
    return nullptr;
  return std::make_shared<LossModel>(std::move(model));
}

}  // namespace bezmap
