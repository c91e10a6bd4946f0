#include "core/map/output_scales.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/random.h"

namespace bezmap {
namespace {

// Beside the largest output, one that is smaller than this may be rounding.
constexpr double kTiny = 1e-8;
// Enough to tell, and few enough to compare each with each.
constexpr size_t kMostPoints = 200;
// Von Neumann's ratio is 2 for noise, and at least 1 for a lone blip.
constexpr double kSmoothRatio = 0.7;

Matrix SquaredDistances(const Matrix& points) {
  Matrix squares(points.rows(), points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    squares.row(i) =
        (points.rowwise() - points.row(i)).rowwise().squaredNorm().transpose();
    squares(i, i) = kInfinity;
  }
  return squares;
}

// Compares the mean squared step to a nearest neighbour with the variance.
bool IsSmooth(const Vector& values, const Matrix& distances) {
  double steps = 0;
  for (Index i = 0; i < values.size(); ++i) {
    Index nearest = 0;
    distances.row(i).minCoeff(&nearest);
    steps += std::pow(values[i] - values[nearest], 2);
  }
  return steps < kSmoothRatio * (values.array() - values.mean()).square().sum();
}

}  // namespace

Vector InverseOutputSizes(
    const Vector& sizes, Index count,
    absl::FunctionRef<std::pair<Vector, Vector>(Index)> read) {
  if (sizes.maxCoeff() == 0) return Vector::Ones(sizes.size());
  Vector inverses = sizes.cwiseMax(kTiny * sizes.maxCoeff()).cwiseInverse();
  const Vector own = (sizes.array() > 0).select(sizes.cwiseInverse(), inverses);
  if (own == inverses) return inverses;
  std::vector<int> order = Random(0).Permutation(static_cast<int>(count));
  order.resize(std::min(order.size(), kMostPoints));
  Matrix values(order.size(), sizes.size());
  Matrix weights(order.size(), read(0).first.size());
  for (Index i = 0; i < values.rows(); ++i) {
    const auto [weight, outputs] = read(order[i]);
    weights.row(i) = weight;
    values.row(i) = outputs.cwiseProduct(own);
  }
  const bool has_weights = weights.cols() > 0;
  const Matrix distances = SquaredDistances(has_weights ? weights : values);
  for (Index j = 0; j < sizes.size(); ++j) {
    if (own[j] == inverses[j]) continue;
    Matrix others = distances;
    if (!has_weights) {
      others -= SquaredDistances(values.col(j));
      others.diagonal().setConstant(kInfinity);
    }
    if (IsSmooth(values.col(j), others)) inverses[j] = own[j];
  }
  return inverses;
}

}  // namespace bezmap
