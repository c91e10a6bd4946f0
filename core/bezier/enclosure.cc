#include "core/bezier/enclosure.h"

#include <cmath>

#include "Eigen/LU"
#include "core/base/random.h"
#include "core/bezier/faces.h"

namespace bezmap {
namespace {

constexpr int kTriesPerEntry = 120;
// Empirical: a facet's margin, times the number of points.
constexpr double kMargin = 1;

// Scales facets, the columns of `facets`, so that a point's coordinates sum
// to 1. Returns one over the volume that they enclose, or 0 if they enclose
// none.
double Normalize(Eigen::MatrixXd& facets) {
  const Vector scales =
      facets.partialPivLu().solve(Vector::Ones(facets.rows()));
  if (!(scales.array() > 0).all()) return 0;
  facets *= scales.asDiagonal();
  return facets.determinant();
}

}  // namespace

Matrix Enclose(const Matrix& weights) {
  const int vertices = static_cast<int>(weights.cols());
  // Adding a constant to a column moves its facet without turning it.
  const auto touch = [&](Eigen::MatrixXd& facets, int m) {
    facets.col(m).array() -= (weights * facets.col(m)).minCoeff();
  };
  Eigen::MatrixXd facets = Eigen::MatrixXd::Identity(vertices, vertices);
  for (int m = 0; m < vertices; ++m) touch(facets, m);
  double smallness = Normalize(facets);
  if (!std::isnormal(smallness)) return weights;
  Random random(0);
  for (int i = 0; vertices > 2 && i < kTriesPerEntry * vertices * vertices;
       ++i) {
    Eigen::MatrixXd trial = facets;
    const int m = i % vertices;
    const double turn = 0.2 * std::pow(1e-3, random.Uniform());
    for (double& entry : trial.col(m)) entry += turn * random.Normal();
    touch(trial, m);
    if (const double reached = Normalize(trial); reached > smallness) {
      smallness = reached;
      facets = trial;
    }
  }
  Matrix enclosed = (weights * facets).cwiseMax(0);
  const double margin = kMargin / static_cast<double>(weights.rows());
  for (auto column : enclosed.colwise()) {
    // Chance puts few points on a facet. More, or a curve's end, mark a real
    // edge.
    if (vertices > 2 && (column.array() < margin / 4).count() <= vertices)
      column.array() += margin;
  }
  ScaleOntoSimplex(enclosed);
  return enclosed;
}

}  // namespace bezmap
