#include <algorithm>

#include "core/base/kernels.h"
#include "core/base/linear.h"
#include "core/base/parallel.h"
#include "core/data/features.h"

namespace bezmap {
namespace {

class DenseFeatures final : public Features {
 public:
  DenseFeatures(Matrix columns, const std::vector<int>& order, bool shifted)
      : columns_(std::move(columns)) {
    origin_.resize(columns_.rows());
    ParallelFor(columns_.rows(), 1 + 100000 / rows(),
                [&](Index begin, Index end) {
                  for (Index j = begin; j < end; ++j) {
                    const Vector copy = columns_.row(j);
                    origin_[j] = shifted ? OriginOf(copy) : 0;
                    for (Index i = 0; i < rows(); ++i)
                      columns_(j, i) = copy[order[i]] - origin_[j];
                  }
                });
  }

  const Matrix* dense() const override { return &columns_; }

  double Dot(int j, const double* vector) const override {
    return kernels::Dot(Column(j), vector, rows());
  }

  void AddWeighted(int j, double factor, const double* weights,
                   double* vector) const override {
    kernels::AddScaledProduct(factor, Column(j), weights, vector, rows());
  }

  std::pair<double, double> Sums(int j, const double* weights) const override {
    return {Dot(j, weights), kernels::SumSquares(Column(j), weights, rows())};
  }

  void Copy(int j, Range range, double* out) const override {
    std::copy_n(Column(j) + range.begin, range.size, out);
  }

  Matrix Combine(const Matrix& coefficients, Range range) const override {
    return SumRowsEach(columns_.middleCols(range.begin, range.size),
                       coefficients);
  }

  Matrix Correlate(const Matrix& vectors) const override {
    if (vectors.rows() > 1) return Products(vectors, columns_);
    return DotRows(columns_, vectors.row(0)).transpose();
  }

  Moments MomentsOn(Range range, const Vector& weights) const override {
    return Moments::Of(columns_.middleCols(range.begin, range.size),
                       weights.segment(range.begin, range.size));
  }

 private:
  Index rows() const { return columns_.cols(); }
  const double* Column(int j) const { return columns_.row(j).data(); }

  Matrix columns_;
};

}  // namespace

double OriginOf(const VectorView& values) {
  const double first = values[0];
  const double last = values[values.size() - 1];
  return std::clamp(values[values.size() / 2], std::min(first, last),
                    std::max(first, last));
}

std::unique_ptr<const Features> MakeDenseFeatures(Matrix columns,
                                                  const std::vector<int>& order,
                                                  bool shifted) {
  return std::make_unique<DenseFeatures>(std::move(columns), order, shifted);
}

}  // namespace bezmap
