#include "core/loss/row_blocks.h"

#include <algorithm>

#include "Eigen/Cholesky"
#include "core/base/kernels.h"
#include "core/base/linear.h"

namespace bezmap {

RowBlocks::RowBlocks(const Family& family, const Vector& shares,
                     const Vector& predictors, double damping) {
  const Index count = family.traits().predictors;
  if (family.traits().link != Family::Link::kSoftmax) {
    curvatures_ = (1 + damping) * shares.transpose().replicate(count, 1);
    total_ = curvatures_.rowwise().sum().asDiagonal();
    return;
  }
  Vector means = family.Means(predictors);
  curvatures_.resize(count, shares.size());
  inverse_sums_ = (shares.array() > 0)
                      .select(shares.cwiseInverse() /
                                  (1 + static_cast<double>(count) * damping),
                              0);
  Matrix scaled(count, shares.size());
  for (Index k = 0; k < count; ++k) {
    curvatures_.row(k) = (AsRows(means, count).row(k).array() + damping) *
                         shares.transpose().array();
    scaled.row(k) = curvatures_.row(k).cwiseProduct(inverse_sums_.transpose());
  }
  total_ = -Products(curvatures_, scaled);
  // This way a probability near 1 does not cancel.
  total_.diagonal().setZero();
  total_.diagonal() = -Vector(total_.rowwise().sum());
}

Vector RowBlocks::Times(const VectorView& change) const {
  const Index rows = curvatures_.cols();
  Vector mean = Vector::Zero(rows);
  if (shifts()) {
    for (Index k = 0; k < predictors(); ++k)
      kernels::AddScaledProduct(1, curvatures_.row(k).data(),
                                change.data() + k * rows, mean.data(), rows);
    mean.array() *= inverse_sums_.array();
  }
  Vector product(change.size());
  for (Index k = 0; k < predictors(); ++k)
    product.segment(k * rows, rows) =
        curvatures_.row(k).transpose().cwiseProduct(
            change.segment(k * rows, rows) - mean);
  return product;
}

Vector RowBlocks::WeightsOfPair(Index k, Index l) const {
  return curvatures_.row(k)
      .cwiseProduct(inverse_sums_.transpose())
      .cwiseProduct(curvatures_.row(l));
}

// Under a softmax it compares predictor a with the mean of those after it
// (Tanabe and Sagae 1992, "An exact Cholesky decomposition and the generalized
// inverse of the variance-covariance matrix of the multinomial distribution").
Matrix RowBlocks::RootRow(Index a) const {
  Matrix root = Matrix::Zero(predictors(), curvatures_.cols());
  if (!shifts()) {
    root.row(a) = curvatures_.row(a).cwiseSqrt();
    return root;
  }
  const Index later = predictors() - a - 1;
  for (Index i = 0; i < root.cols(); ++i) {
    const double own = curvatures_(a, i);
    const double rest = curvatures_.col(i).tail(later).sum();
    if (rest == 0) continue;
    root(a, i) = std::sqrt(own * (rest / (own + rest)));
    root.col(i).tail(later) =
        -root(a, i) * (curvatures_.col(i).tail(later) / rest);
  }
  return root;
}

Vector RowBlocks::SolveForIntercepts(const Vector& right) const {
  // As a share of the trace, for a class that has next to no curvature.
  constexpr double kRidge = 1e-12;
  Matrix system = total_;
  if (shifts()) system.array() += total_.trace();
  system.diagonal().array() += kRidge * total_.trace() + 1e-300;
  return Eigen::LLT<Eigen::Ref<Matrix>>(system).solve(right);
}

}  // namespace bezmap
