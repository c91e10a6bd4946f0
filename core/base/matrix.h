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

// Stands for a figure that is absent or undefined.
inline constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_MATRIX_H_
