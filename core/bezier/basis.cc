#include "core/bezier/basis.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>

#include "core/base/kernels.h"
#include "core/base/parallel.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

constexpr Index kLine = 8;  // The values in a cache line.

Index PowerRows(const BernsteinBasis& basis) {
  return Index{basis.vertices()} * std::max(basis.degree(), 1);
}

}  // namespace

double Binomial(int n, int k) {
  double result = 1;
  for (int i = 1; i <= k; ++i) result = result * (n - k + i) / i;
  return std::round(result);
}

bool NextIndex(std::vector<int>& index) {
  for (Index m = std::ssize(index) - 2; m >= 0; --m) {
    if (index[m] == 0) continue;
    --index[m];
    const int tail = std::exchange(index.back(), 0);
    index[m + 1] = tail + 1;
    return true;
  }
  return false;
}

double BernsteinBasis::SizeOf(int vertices, int degree) {
  return Binomial(degree + vertices - 1, degree);
}

absl::StatusOr<BernsteinBasis> BernsteinBasis::Create(int vertices,
                                                      int degree) {
  if (vertices < 1 || vertices > kMaxVertices) {
    return Invalid("a simplex has 1 to ", kMaxVertices, " vertices, not ",
                   vertices);
  }
  if (degree < 0 || degree > kMaxDegree) {
    return Invalid("degree is ", degree, " but must be 0 to ", kMaxDegree);
  }
  if (SizeOf(vertices, degree) > kMaxSize) {
    return Invalid("degree ", degree, " with ", vertices, " objectives takes ",
                   SizeOf(vertices, degree), " control points; the limit is ",
                   kMaxSize);
  }
  return BernsteinBasis(vertices, degree);
}

BernsteinBasis::BernsteinBasis(int vertices, int degree)
    : vertices_(vertices), degree_(degree) {
  std::vector<int> index(vertices);
  index[0] = degree;
  Append(index);
  while (NextIndex(index)) Append(index);
}

void BernsteinBasis::Append(const std::vector<int>& index) {
  double multinomial = 1;
  int left = degree_;
  for (int m = 0; m < vertices_; ++m) {
    if (index[m] == 0) continue;
    multinomial *= Binomial(left, index[m]);
    left -= index[m];
    factors_.push_back(m * degree_ + index[m] - 1);
  }
  indices_.push_back(index);
  multinomials_.push_back(multinomial);
  starts_.push_back(static_cast<int>(factors_.size()));
}

Index BernsteinBasis::PositionOf(const std::vector<int>& index) const {
  return std::ranges::lower_bound(indices_, index, std::greater()) -
         indices_.begin();
}

Matrix BernsteinBasis::Evaluate(const MatrixView& points) const {
  Matrix values(points.rows(), size());
  ParallelFor(points.rows(), kernels::kBlock * (1 + 2000 / size()),
              [&](Index begin, Index end) {
                Block block(*this);
                for (Index i = begin; i < end; i += kernels::kBlock) {
                  const Index count = std::min(kernels::kBlock, end - i);
                  const Eigen::Map<const Matrix> columns(
                      block.Evaluate(points.middleRows(i, count)), size(),
                      kernels::kBlock);
                  values.middleRows(i, count) =
                      columns.leftCols(count).transpose();
                }
              });
  return values;
}

BernsteinBasis::Block::Block(const BernsteinBasis& basis)
    : basis_(basis),
      storage_(Vector::Zero(kLine + kernels::kBlock *
                                        (PowerRows(basis) + basis.size()))),
      powers_(storage_.data() + -reinterpret_cast<uintptr_t>(storage_.data()) /
                                    sizeof(double) % kLine),
      values_(powers_ + kernels::kBlock * PowerRows(basis)) {}

const double* BernsteinBasis::Block::Evaluate(const MatrixView& points) {
  const Index stride = basis_.degree_ * kernels::kBlock;
  for (Index i = 0; i < points.rows(); ++i) {
    const double* point = points.row(i).data();
    // The next block's, which would otherwise be waited for.
    __builtin_prefetch(point + kernels::kBlock * points.outerStride());
    for (Index m = 0; m < basis_.vertices_; ++m)
      powers_[m * stride + i] = point[m];
  }
  kernels::EvaluateMonomials({basis_.size(), basis_.multinomials_.data(),
                              basis_.starts_.data(), basis_.factors_.data()},
                             basis_.vertices_, basis_.degree_, powers_,
                             values_);
  return values_;
}

}  // namespace bezmap
