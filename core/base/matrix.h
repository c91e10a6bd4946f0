#ifndef BEZMAP_CORE_BASE_MATRIX_H_
#define BEZMAP_CORE_BASE_MATRIX_H_

#include <limits>

#include "Eigen/Core"

namespace bezmap {

using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
// Row-major, because a row is one weight, one sample or one control point.
using Matrix =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using VectorView = Eigen::Ref<const Vector>;
using MatrixView = Eigen::Ref<const Matrix>;

// Each entry `times` times over. With several linear predictors, a feature's
// coefficients are neighbours, so this takes features' values to coefficients'.
inline Vector Repeat(const VectorView& values, Index times) {
  return values.transpose().replicate(times, 1).reshaped();
}

// Those coefficients, as a row for each of `count` predictors.
inline Matrix ByPredictor(const VectorView& coefficients, Index count) {
  return coefficients.reshaped(count, coefficients.size() / count);
}

// Stands for a figure that is absent or undefined.
inline constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_MATRIX_H_
