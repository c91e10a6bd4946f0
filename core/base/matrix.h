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
  Vector repeated(times * values.size());
  Eigen::Map<Matrix>(repeated.data(), values.size(), times).colwise() = values;
  return repeated;
}

// Those coefficients, as a row for each of `count` predictors.
inline Matrix ByPredictor(const VectorView& coefficients, Index count) {
  return coefficients.reshaped(count, coefficients.size() / count);
}

// Values for one predictor after another, with a row for each.
inline Eigen::Map<Matrix> AsRows(Vector& values, Index count) {
  return {values.data(), count, values.size() / count};
}
inline Eigen::Map<const Matrix> AsRows(const VectorView& values, Index count) {
  return {values.data(), count, values.size() / count};
}

// Stands for a figure that is absent or undefined.
inline constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_MATRIX_H_
