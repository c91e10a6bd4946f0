#include <algorithm>
#include <array>
#include <span>

#include "core/data/features.h"

namespace bezmap {
namespace {

class SparseFeatures final : public Features {
 public:
  SparseFeatures(SparseColumns columns, const std::vector<int>& order,
                 bool shifted)
      : rows_(std::ssize(order)), columns_(std::move(columns)) {
    std::vector<int> place(order.size());
    for (int i = 0; i < rows_; ++i) place[order[i]] = i;
    origin_.setZero(columns_.count());
    std::vector<std::pair<int, double>> entries;
    for (int j = 0; j < count(); ++j) {
      entries.clear();
      ForEach(j, [&](int row, double value) {
        entries.emplace_back(place[row], value);
      });
      std::ranges::sort(entries);
      int at = columns_.starts[j];
      // Only a column with no gaps can be far from zero, or be shifted.
      if (shifted && std::ssize(entries) == rows_) {
        origin_[j] =
            OriginOf(Eigen::Map<const Vector>(&columns_.values[at], rows_));
      }
      for (const auto& [row, value] : entries) {
        columns_.rows[at] = row;
        columns_.values[at++] = value - origin_[j];
      }
    }
  }

  const Matrix* dense() const override { return nullptr; }
  const SparseColumns* sparse() const override { return &columns_; }

  double Dot(int j, const double* vector) const override {
    return SumOver(j, 0.0,
                   [&](int row, double value) { return value * vector[row]; });
  }

  void AddWeighted(int j, double factor, const double* weights,
                   double* vector) const override {
    ForEach(j, [&](int row, double value) {
      vector[row] += factor * weights[row] * value;
    });
  }

  std::pair<double, double> Sums(int j, const double* weights) const override {
    const auto sums =
        SumOver(j, Eigen::Array2d(0, 0), [&](int row, double value) {
          const double weighted = weights[row] * value;
          return Eigen::Array2d(weighted, weighted * value);
        });
    return {sums[0], sums[1]};
  }

  void Copy(int j, Range range, double* out) const override {
    std::fill_n(out, range.size, 0.0);
    ForEach(j, range,
            [&](int row, double value) { out[row - range.begin] = value; });
  }

  Matrix Combine(const Matrix& coefficients, Range range) const override {
    Matrix sums = Matrix::Zero(coefficients.rows(), range.size);
    for (Index k = 0; k < sums.rows(); ++k) {
      for (int j = 0; j < count(); ++j) {
        const double factor = coefficients(k, j);
        if (factor == 0) continue;
        ForEach(j, range, [&](int row, double value) {
          sums(k, row - range.begin) += factor * value;
        });
      }
    }
    return sums;
  }

  Matrix Correlate(const Matrix& vectors) const override {
    Matrix products(vectors.rows(), count());
    for (Index k = 0; k < products.rows(); ++k) {
      for (int j = 0; j < count(); ++j)
        products(k, j) = Dot(j, vectors.row(k).data());
    }
    return products;
  }

  Moments MomentsOn(Range range, const Vector& weights) const override {
    const auto own = weights.segment(range.begin, range.size);
    const Index weighted = (own.array() > 0).count();
    Moments moments{own.sum(), Vector(count()), Matrix(count(), 1)};
    for (int j = 0; j < count(); ++j) {
      // Welford's updates keep a constant's scatter exactly zero.
      double weight = 0;
      double mean = 0;
      double scatter = 0;
      Index seen = 0;
      const auto add = [&](double more, double value) {
        const double share = more / (weight + more);
        scatter += weight * share * (value - mean) * (value - mean);
        mean += share * (value - mean);
        weight += more;
        ++seen;
      };
      ForEach(j, range, [&](int row, double value) {
        if (weights[row] > 0) add(weights[row], value);
      });
      if (seen < weighted && weight < moments.weight)
        add(moments.weight - weight, 0);
      moments.means[j] = mean;
      moments.scatter(j, 0) = scatter;
    }
    return moments;
  }

 private:
  // In four parts, since each addition to one sum waits for the last.
  template <typename Sum, typename Term>
  Sum SumOver(int j, const Sum& zero, Term term) const {
    const int* const rows = columns_.rows.data();
    const double* const values = columns_.values.data();
    const int end = columns_.starts[j + 1];
    std::array<Sum, 4> parts = {zero, zero, zero, zero};
    int at = columns_.starts[j];
    for (; end - at >= 4; at += 4) {
      parts[0] += term(rows[at], values[at]);
      parts[1] += term(rows[at + 1], values[at + 1]);
      parts[2] += term(rows[at + 2], values[at + 2]);
      parts[3] += term(rows[at + 3], values[at + 3]);
    }
    for (; at < end; ++at) parts[0] += term(rows[at], values[at]);
    return (parts[0] + parts[1]) + (parts[2] + parts[3]);
  }

  template <typename Visit>
  void ForEach(int j, Visit visit) const {
    const int* const rows = columns_.rows.data();
    const double* const values = columns_.values.data();
    for (int at = columns_.starts[j], end = columns_.starts[j + 1]; at < end;
         ++at) {
      visit(rows[at], values[at]);
    }
  }

  template <typename Visit>
  void ForEach(int j, Range range, Visit visit) const {
    const int* const rows = columns_.rows.data();
    const int* const end = rows + columns_.starts[j + 1];
    for (const int* at =
             std::lower_bound(rows + columns_.starts[j], end, range.begin);
         at < end && *at < range.end(); ++at) {
      visit(*at, columns_.values[at - rows]);
    }
  }

  Index rows_;
  SparseColumns columns_;
};

}  // namespace

std::unique_ptr<const Features> MakeSparseFeatures(
    SparseColumns columns, const std::vector<int>& order, bool shifted) {
  return std::make_unique<SparseFeatures>(std::move(columns), order, shifted);
}

}  // namespace bezmap
