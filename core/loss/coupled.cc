#include "core/loss/coupled.h"

#include <cmath>

#include "core/loss/row_blocks.h"

namespace bezmap {

// Newton's method, with the step length that is sure to descend (Sun and
// Tran-Dinh 2019, "Generalized self-concordant functions").
Vector FitIntercepts(const FoldedData& data, const Family& family,
                     const VectorView& combined, Iterate& point) {
  // After a step this short, the gradient follows it linearly but for rounding.
  constexpr double kNegligibleStep = 1e-7;
  constexpr int kMaxSteps = 200;
  const Index count = family.traits().predictors;
  const Vector shares = data.RowWeights(point.split);
  Vector& predictors = point.predictors = combined;
  auto rows = AsRows(predictors, count);
  for (Index k = 0; k < count; ++k)
    rows.row(k) = (shares.transpose().array() > 0)
                      .select(rows.row(k).array() + point.intercepts[k], 0);
  Vector slopes;
  for (int pass = 0; pass < kMaxSteps; ++pass) {
    family.Differentiate(data.target, shares, predictors, slopes,
                         point.row_curvatures);
    if (!data.has_intercept) break;
    const RowBlocks blocks(family, shares, predictors);
    Vector step =
        -blocks.SolveForIntercepts(AsRows(slopes, count).rowwise().sum());
    const double reach =
        (step.maxCoeff() - step.minCoeff()) / family.StepLimit();
    if (reach > kNegligibleStep) step *= std::log1p(reach) / reach;
    point.intercepts += step;
    rows.colwise() += step;
    if (reach > kNegligibleStep) continue;
    slopes += blocks.Times(Repeat(step, data.rows()));
    break;
  }
  point.value = family.Value(data.target, shares, predictors);
  return slopes;
}

Matrix PullsOnIntercepts(const FoldedData& data, const Family& family,
                         const Iterate& point) {
  const RowBlocks blocks(family, data.RowWeights(point.split),
                         point.predictors);
  Matrix pulls(blocks.predictors(), point.predictors.size());
  for (Index k = 0; k < pulls.rows(); ++k)
    pulls.row(k) = blocks.Times(Repeat(
        blocks.SolveForIntercepts(Vector::Unit(pulls.rows(), k)), data.rows()));
  return pulls;
}

}  // namespace bezmap
