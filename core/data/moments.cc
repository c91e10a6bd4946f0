#include "core/data/moments.h"

#include <algorithm>

#include "core/base/kernels.h"
#include "core/base/linear.h"

namespace bezmap {

Moments Moments::Of(const MatrixView& columns, const VectorView& weights,
                    bool cross) {
  const Index count = columns.rows();
  Moments moments{weights.sum(), Vector(count), Matrix(count, 1)};
  Index heaviest = 0;
  weights.maxCoeff(&heaviest);
  const Vector roots = weights.cwiseSqrt();
  Matrix centred(cross ? count : 1, columns.cols());
  for (Index j = 0; j < count; ++j) {
    auto row = centred.row(cross ? j : 0);
    // Measuring from one of the values keeps a constant's mean exact.
    row = columns.row(j).array() - columns(j, heaviest);
    const double shift =
        kernels::Dot(row.data(), weights.data(), row.size()) / moments.weight;
    row = (row.array() - shift) * roots.transpose().array();
    moments.means[j] = columns(j, heaviest) + shift;
    moments.scatter(j, 0) = kernels::Dot(row.data(), row.data(), row.size());
  }
  if (cross) moments.scatter = RowProducts(centred);
  return moments;
}

// Chan, Golub and LeVeque 1979, "Updating formulae and a pairwise algorithm
// for computing sample variances".
void Moments::Merge(const Moments& other) {
  if (other.weight == 0) return;
  if (weight == 0) {
    *this = other;
    return;
  }
  const double share = other.weight / (weight + other.weight);
  const Vector gap = other.means - means;
  scatter += other.scatter;
  if (scatter.cols() == 1) {
    scatter += weight * share * gap.cwiseAbs2();
  } else {
    scatter += weight * share * gap.lazyProduct(gap.transpose());
  }
  means += share * gap;
  weight += other.weight;
}

Vector Moments::Scales(const Vector& origins) const {
  // Copies of one number differ by this much after a few operations on them, or
  // when printed with 15 digits.
  constexpr double kRounding = 1e-14;
  const Vector squares =
      scatter.cols() == 1 ? Vector(scatter) : Vector(scatter.diagonal());
  const Eigen::ArrayXd scales = (squares / weight).cwiseSqrt();
  return (scales > kRounding * (means + origins).array().abs())
      .select(scales, 0);
}

void ForEachSplit(const std::vector<Moments>& parts,
                  absl::FunctionRef<void(const Moments&)> visit) {
  // from[f] covers part f and all later ones.
  std::vector<Moments> from(parts.size() + 1);
  for (size_t f = parts.size(); f-- > 0;) {
    from[f] = parts[f];
    from[f].Merge(from[f + 1]);
  }
  visit(std::exchange(from[0], {}));
  Moments before;
  for (size_t f = 0; f < parts.size(); ++f) {
    Moments split = std::move(from[f + 1]);
    split.Merge(before);
    before.Merge(parts[f]);
    visit(split);
  }
}

}  // namespace bezmap
