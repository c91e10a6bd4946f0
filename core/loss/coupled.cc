#include "core/loss/coupled.h"

#include <cmath>
#include <optional>

#include "core/base/cholesky.h"
#include "core/base/linear.h"

namespace bezmap {
namespace {

// After a step this short, the gradient follows it linearly but for rounding.
constexpr double kNegligibleStep = 1e-7;
constexpr int kMaxSteps = 200;
// As a share of the trace, for a class that has next to no curvature.
constexpr double kRidge = 1e-12;

// The Hessian's rows for the intercepts, and its block among them.
struct InterceptSystem {
  InterceptSystem(const FoldedData& data, const Family& family,
                  const Vector& shares, const Vector& predictors) {
    const Index count = family.traits().predictors;
    const RowHessian hessian =
        family.HessianAt(data.target, shares, predictors);
    rows.resize(count, predictors.size());
    Matrix block(count, count);
    for (Index k = 0; k < count; ++k) {
      rows.row(k) = hessian(InterceptDirection(k, count, data.rows()));
      block.row(k) = SumsOf(rows.row(k), count);
    }
    const double trace = block.trace();
    // A softmax ignores the intercepts' sum, which this keeps as it is.
    if (family.traits().link == Family::Link::kSoftmax) block.array() += trace;
    block.diagonal().array() += kRidge * trace + 1e-300;
    factor = Cholesky::Factor(block);
  }

  static Vector SumsOf(const VectorView& values, Index count) {
    return Eigen::Map<const Matrix>(values.data(), count, values.size() / count)
        .rowwise()
        .sum();
  }

  Vector Solve(const Vector& right) const {
    return factor ? factor->Solve(right) : Vector(0 * right);
  }

  Matrix rows;
  std::optional<Cholesky> factor;
};

}  // namespace

// Newton's method, with the step length that is sure to descend (Sun and
// Tran-Dinh 2019, "Generalized self-concordant functions").
Vector FitCoupledIntercepts(const FoldedData& data, const Family& family,
                            const VectorView& combined, Iterate& point) {
  const Index count = family.traits().predictors;
  const Vector shares = data.RowWeights(point.split);
  Vector& predictors = point.predictors = combined;
  Eigen::Map<Matrix> by_predictor(predictors.data(), count, data.rows());
  by_predictor.colwise() += point.intercepts;
  for (Index at = 0; at < predictors.size(); at += data.rows()) {
    auto own = predictors.segment(at, data.rows());
    own = (shares.array() > 0).select(own + data.offsets, 0);
  }
  Vector slopes;
  for (int pass = 0; pass < kMaxSteps; ++pass) {
    family.Differentiate(data.target, shares, predictors, slopes,
                         point.row_curvatures);
    if (!data.has_intercept || family.traits().ranks_rows) break;
    const InterceptSystem system(data, family, shares, predictors);
    Vector step = -system.Solve(InterceptSystem::SumsOf(slopes, count));
    const double reach =
        (step.maxCoeff() - step.minCoeff()) / family.StepLimit();
    if (reach > kNegligibleStep) step *= std::log1p(reach) / reach;
    point.intercepts += step;
    by_predictor.colwise() += step;
    if (reach > kNegligibleStep) continue;
    slopes += SumRows(system.rows, step);
    break;
  }
  point.value = family.Value(data.target, shares, predictors);
  return slopes;
}

Matrix PullsOnIntercepts(const FoldedData& data, const Family& family,
                         const Iterate& point) {
  const InterceptSystem system(data, family, data.RowWeights(point.split),
                               point.predictors);
  Matrix pulls(system.rows.rows(), system.rows.cols());
  for (Index k = 0; k < pulls.rows(); ++k)
    pulls.row(k) =
        SumRows(system.rows, system.Solve(Vector::Unit(pulls.rows(), k)));
  return pulls;
}

}  // namespace bezmap
