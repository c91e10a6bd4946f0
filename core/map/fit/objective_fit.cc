#include "core/map/fit/objective_fit.h"

#include <algorithm>
#include <optional>

#include "core/base/cholesky.h"
#include "core/base/linear.h"
#include "core/base/products.h"

namespace bezmap {
namespace {

// A fit of this many terms to the default budget takes about a second.
constexpr Index kMaxTerms = 2000;
constexpr double kSamplesPerTerm = 1.5;
// Solutions may lie on a plane, off which nothing fixes the model. As a share
// of the greatest sum of squares, this is well above rounding.
constexpr double kRidge = 1e-12;

// A row of coefficients for each column of `targets`.
std::optional<Matrix> Regress(const Matrix& terms, const Matrix& targets) {
  Matrix products = ColumnProducts(terms);
  products.diagonal().array() += kRidge * products.diagonal().maxCoeff();
  const std::optional<Cholesky> factor = Cholesky::Factor(products);
  if (!factor) return std::nullopt;
  Matrix coefficients = MultiplyTransposed(targets, terms);
  for (auto row : coefficients.rowwise()) row = factor->Solve(row);
  return coefficients;
}

// With the Hessian at the mean weight u as the identity, a solution y is
// sum_m w_m b_m - sum_m (w_m - u_m) A_m y. About any other weight, a fit could
// shrink its residuals by shrinking the Hessians.
std::optional<Matrix> FitHessians(const Matrix& weights,
                                  const Matrix& solutions) {
  const Index objectives = weights.cols();
  const Index size = solutions.cols();
  const Vector mean = weights.colwise().mean();
  Matrix terms(weights.rows(), objectives * (size + 1));
  terms.rightCols(objectives) = weights;
  for (Index m = 0; m < objectives; ++m)
    terms.middleCols(m * size, size) =
        solutions.array().colwise() * (mean[m] - weights.col(m).array());
  const std::optional<Matrix> coefficients = Regress(terms, solutions);
  if (!coefficients) return std::nullopt;
  Matrix hessians(objectives, size * size);
  for (Index m = 0; m < objectives; ++m) {
    for (Index j = 0; j < size; ++j)
      hessians.row(m).segment(j * size, size) =
          coefficients->row(j).segment(m * size, size);
  }
  Vector shift = -SumRows(hessians, mean);
  shift(Eigen::seqN(0, size, size + 1)).array() += 1;
  hessians.rowwise() += shift.transpose();
  return hessians;
}

}  // namespace

ObjectiveFit FitObjectives(const Problem& problem, const Samples& samples) {
  const Index count = std::ssize(samples);
  const Index size = problem.outputs();
  const Index linear_terms = problem.objectives() * (size + 1);
  const bool with_values = CountQuadraticTerms(size) <= kMaxTerms &&
                           std::ranges::all_of(samples, [](const auto& sample) {
                             return sample->objectives.size() > 0;
                           });
  const Index terms =
      std::max(linear_terms, with_values ? CountQuadraticTerms(size) : 0);
  if (terms > kMaxTerms ||
      static_cast<double>(count) < kSamplesPerTerm * static_cast<double>(terms))
    return {};

  Matrix weights(count, problem.objectives());
  Matrix solutions(count, size);
  for (Index i = 0; i < count; ++i) {
    weights.row(i) = samples[i]->task.weight / samples[i]->task.weight.sum();
    solutions.row(i) = samples[i]->solution;
  }
  ObjectiveModel model{solutions.colwise().mean(),
                       solutions.cwiseAbs().colwise().maxCoeff()};
  solutions.rowwise() -= model.centre.transpose();
  // An output that varies by rounding alone must not be blown up.
  const Vector spreads = solutions.cwiseAbs2().colwise().mean().cwiseSqrt();
  model.scales = spreads.cwiseMax(1e-6 * model.scales).array() + 1e-150;
  solutions *= model.scales.cwiseInverse().asDiagonal();

  std::optional<Matrix> hessians = FitHessians(weights, solutions);
  if (!hessians) return {};
  model.hessians = *std::move(hessians);
  if (with_values) {
    Matrix products(count, CountQuadraticTerms(size));
    Matrix values(count, problem.objectives());
    for (Index i = 0; i < count; ++i) {
      products.row(i) = QuadraticTerms(solutions.row(i));
      values.row(i) = samples[i]->objectives;
    }
    model.quadratics = Regress(products, values).value_or(Matrix());
  }
  return {std::make_shared<ObjectiveModel>(std::move(model)),
          1 - static_cast<double>(linear_terms) / static_cast<double>(count)};
}

}  // namespace bezmap
