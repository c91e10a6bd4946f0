#include "core/data/moments.h"

#include <algorithm>

#include "core/base/kernels.h"
#include "core/base/linear.h"

namespace bezmap {

namespace {

// Centres one variable at a time, and scales it by the weights' square roots.
class Centring {
 public:
  explicit Centring(const VectorView& weights)
      : weights_(weights), roots_(weights.cwiseSqrt()), total_(weights.sum()) {
    weights.maxCoeff(&heaviest_);
  }

  // Returns the mean.
  double Apply(const VectorView& values, Eigen::Ref<Vector> centred) const {
    // Measuring from one of the values keeps a constant's mean exact.
    centred = values.array() - values[heaviest_];
    const double shift =
        kernels::Dot(centred.data(), weights_.data(), centred.size()) / total_;
    centred = (centred.array() - shift) * roots_.array();
    return values[heaviest_] + shift;
  }

 private:
  Vector weights_;
  Vector roots_;
  double total_;
  Index heaviest_ = 0;
};

}  // namespace

Moments Moments::Of(const MatrixView& columns, const VectorView& weights) {
  Moments moments{weights.sum(), Vector(columns.rows()),
                  Matrix(columns.rows(), 1)};
  const Centring centring(weights);
  Vector centred(columns.cols());
  for (Index j = 0; j < columns.rows(); ++j) {
    moments.means[j] = centring.Apply(columns.row(j), centred);
    moments.scatter(j, 0) =
        kernels::Dot(centred.data(), centred.data(), centred.size());
  }
  return moments;
}

Moments Moments::Crossed(const MatrixView& columns, const MatrixView& more,
                         const VectorView& weights) {
  Matrix centred(columns.rows() + more.rows(), columns.cols());
  Vector means(centred.rows());
  const Centring centring(weights);
  for (Index j = 0; j < means.size(); ++j)
    means[j] = centring.Apply(
        j < columns.rows() ? columns.row(j) : more.row(j - columns.rows()),
        centred.row(j));
  return {weights.sum(), std::move(means), RowProducts(centred)};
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
