#include <algorithm>

#include "core/base/linear.h"
#include "core/loss/coupled.h"
#include "core/loss/coupled_hessian.h"

namespace bezmap {
namespace {

// For one predictor, whose W is known only by its products.
class RankedHessian final : public CoupledHessian {
 public:
  RankedHessian(const FoldedData& data, const Family& family,
                const Iterate& point, const std::vector<int>& chosen,
                double damping)
      : CoupledHessian(
            data, point.split, chosen,
            point.row_curvatures + damping * data.RowWeights(point.split)),
        shares_(data.RowWeights(point.split)),
        damping_(damping),
        family_hessian_(
            family.HessianAt(data.target, shares_, point.predictors)),
        training_rows_((shares_.array() > 0).count()) {}

  Index training_rows() const override { return training_rows_; }

  Matrix Block(const std::vector<int>& entries) const override {
    // Images that are held at a time, as numbers in all.
    constexpr Index kChunkValues = 200'000;
    if (form() == Form::kSparseFactor) return CoupledHessian::Block(entries);
    const Index size = std::ssize(entries);
    Matrix columns(size, rows_);
    for (Index i = 0; i < size; ++i)
      columns.row(i) =
          ScalingOf(entries[i]) * features_.dense()->row(FeatureOf(entries[i]));
    const Index chunk = std::max<Index>(kChunkValues / rows_, 8);
    Matrix images(std::min(chunk, size), rows_);
    Matrix block(size, size);
    for (Index first = 0; first < size; first += chunk) {
      const Index last = std::min(first + chunk, size);
      for (Index i = first; i < last; ++i)
        images.row(i - first) = Apply(columns.row(i));
      block.block(first, 0, last - first, last) =
          Products(images.topRows(last - first), columns.topRows(last));
    }
    MirrorLower(block);
    return block;
  }

 private:
  // Like the loss, the damping ignores a shift of all rows.
  Vector Apply(const Vector& change) const override {
    Vector product = family_hessian_(change);
    if (damping_ > 0)
      product.array() +=
          damping_ * shares_.array() * (change.array() - shares_.dot(change));
    return product;
  }

  Vector RootTimes(const Vector& change) const override {
    return DotRows(root_, change);
  }
  Vector TimesRoot(const Vector& by_row) const override {
    return SumRows(root_, by_row);
  }

  Matrix Sandwich(const std::vector<Matrix>& blocks) override {
    if (root_.cols() == 0) {
      Matrix whole(rows_, rows_);
      for (Index i = 0; i < rows_; ++i)
        whole.row(i) = Apply(Vector::Unit(rows_, i));
      root_ = FactorSemidefinite(whole, training_rows_);
    }
    return Products(Products(root_, blocks[0]), root_);
  }

  Vector shares_;
  double damping_;
  RowHessian family_hessian_;
  Index training_rows_;
  Matrix root_;
};

}  // namespace

std::unique_ptr<Hessian> MakeRankedHessian(const FoldedData& data,
                                           const Family& family,
                                           const Iterate& point,
                                           const std::vector<int>& chosen,
                                           double damping) {
  return std::make_unique<RankedHessian>(data, family, point, chosen, damping);
}

}  // namespace bezmap
