#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "core/loss/loss.h"
#include "core/loss/sparse_hessian.h"

namespace bezmap {
namespace {

// Standardizes the features, and negates the targets.
void Standardize(const FoldedData& data, SparseProducts& products) {
  for (Index t = 0; SparseProducts::Split& split : products.splits) {
    Vector scaling = -Vector::Ones(split.means.size());
    scaling.head(data.features->count()) = data.splits[t++].inverse_scales;
    for (Index j = 0; j < scaling.size(); ++j) {
      for (int at = products.starts[j]; at < products.starts[j + 1]; ++at)
        split.values[at] =
            split.values[at] * scaling[j] * scaling[products.partners[at]];
    }
    split.means.array() *= scaling.array();
    if (!data.has_intercept) split.means.setZero();
  }
}

// Many features of which no two are partners, such as the levels of the largest
// text column. Those with the fewest partners choose first.
std::vector<bool> FindDisjoint(const SparseProducts& products, Index features) {
  std::vector<int> order(features);
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](int j) {
    return products.starts[j + 1] - products.starts[j];
  });
  std::vector<bool> disjoint(products.origins.size());
  for (const int j : order) {
    disjoint[j] =
        std::none_of(products.partners.begin() + products.starts[j],
                     products.partners.begin() + products.starts[j + 1],
                     [&](int other) { return disjoint[other]; });
  }
  return disjoint;
}

class SparseCovarianceLoss final : public Loss {
 public:
  SparseCovarianceLoss(const std::shared_ptr<const FoldedData>& data,
                       SparseProducts products)
      : size_(data->features->count()),
        count_(static_cast<int>(data->targets().rows())),
        products_(std::move(products)),
        disjoint_(FindDisjoint(products_, size_)),
        by_rows_(MakeDataLoss(data, MakeGaussian(count_))) {
    Standardize(*data, products_);
  }

  const Family& family() const override { return by_rows_->family(); }

  void Evaluate(std::span<Iterate* const> points) const override {
    for (Iterate* point : points) {
      const SparseProducts::Split& split = products_.splits[point->split];
      point->intercepts =
          products_.origins.tail(count_) - split.means.tail(count_);
      point->value = 0;
      point->gradient.resize(point->beta.size());
      for (Index k = 0; k < count_; ++k) {
        const auto of_target = Eigen::seqN(k, size_, count_);
        Vector extended(size_ + count_);
        extended << point->beta(of_target), Vector::Unit(count_, k);
        const Vector products = CovarianceTimes(split, extended);
        point->value += std::max(extended.dot(products) / 2, 0.0);
        point->gradient(of_target) = products.head(size_);
      }
    }
  }

  std::unique_ptr<Hessian> HessianAt(const Iterate& point,
                                     const std::vector<int>& features,
                                     double /*damping*/) const override {
    return MakeSparseHessian(products_, point.split, disjoint_, count_,
                             features);
  }

  double HeldOutError(const Iterate& point, Measure measure) const override {
    return by_rows_->HeldOutError(point, measure);
  }

  Moments MomentsOfFold(int split) const override {
    return by_rows_->MomentsOfFold(split);
  }

 private:
  Vector CovarianceTimes(const SparseProducts::Split& split,
                         const Vector& vector) const {
    Vector result = -split.means.dot(vector) * split.means;
    for (Index j = 0; j < vector.size(); ++j) {
      const double factor = vector[j];
      if (factor == 0) continue;
      for (int at = products_.starts[j]; at < products_.starts[j + 1]; ++at)
        result[products_.partners[at]] += factor * split.values[at];
    }
    return result;
  }

  Index size_;
  int count_;  // Of targets.
  SparseProducts products_;
  std::vector<bool> disjoint_;
  std::unique_ptr<const Loss> by_rows_;
};

}  // namespace

std::unique_ptr<const Loss> MakeSparseCovarianceLoss(
    const std::shared_ptr<const FoldedData>& data, SparseProducts products) {
  return std::make_unique<SparseCovarianceLoss>(data, std::move(products));
}

}  // namespace bezmap
