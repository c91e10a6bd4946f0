#include "core/data/sparse_products.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace bezmap {
namespace {

// The features and then the targets, less their origins, by column and by row.
class Variables {
 public:
  explicit Variables(const FoldedData& data)
      : data_(data),
        columns_(*data.features->sparse()),
        origins_(Vector::Zero(columns_.count() + data.targets().rows())),
        row_starts_(data.rows() + 1) {
    for (int j = 0; j < count() && data.has_intercept; ++j) {
      if (IsMostlyFilled(j)) origins_[j] = OriginOf(WholeColumn(j));
    }
    for (int j = 0; j < count(); ++j)
      ForEachInColumn(j,
                      [&](int row, double /*value*/) { ++row_starts_[row]; });
    // Each row is filled from its end, which leaves its start.
    std::partial_sum(row_starts_.begin(), row_starts_.end(),
                     row_starts_.begin());
    in_rows_.resize(row_starts_.back());
    row_values_.resize(row_starts_.back());
    for (int j = count() - 1; j >= 0; --j) {
      ForEachInColumn(j, [&](int row, double value) {
        const Index at = --row_starts_[row];
        in_rows_[at] = j;
        row_values_[at] = value;
      });
    }
  }

  int count() const { return static_cast<int>(origins_.size()); }
  const Vector& origins() const { return origins_; }

  // Calls visit(row, value), with ascending rows.
  void ForEachInColumn(int j, auto visit) const {
    if (IsMostlyFilled(j)) {
      for (int row = 0; const double value : WholeColumn(j))
        visit(row++, value - origins_[j]);
      return;
    }
    for (int at = columns_.starts[j]; at < columns_.starts[j + 1]; ++at)
      visit(columns_.rows[at], columns_.values[at]);
  }

  // Calls visit(variable, value).
  void ForEachInRow(int row, auto visit) const {
    for (Index at = row_starts_[row]; at < row_starts_[row + 1]; ++at)
      visit(in_rows_[at], row_values_[at]);
  }

 private:
  // Any other column's mean is less than its deviation.
  bool IsMostlyFilled(int j) const {
    return j >= columns_.count() ||
           columns_.starts[j + 1] - columns_.starts[j] > data_.rows() / 2;
  }

  Vector WholeColumn(int j) const {
    if (j >= columns_.count()) return data_.targets().row(j - columns_.count());
    Vector column(data_.rows());
    data_.features->Copy(j, {0, data_.rows()}, column.data());
    return column;
  }

  const FoldedData& data_;
  const SparseColumns& columns_;
  Vector origins_;
  std::vector<Index> row_starts_;
  std::vector<int> in_rows_;
  std::vector<double> row_values_;
};

// Sets the starts and the partners. False as soon as there are too many.
bool FindPartners(const Variables& variables, Index most_entries,
                  SparseProducts& products) {
  std::vector<int>& partners = products.partners;
  std::vector<int> last_met(variables.count(), -1);
  for (int j = 0; j < variables.count(); ++j) {
    variables.ForEachInColumn(j, [&](int row, double /*value*/) {
      variables.ForEachInRow(row, [&](int other, double /*value*/) {
        if (std::exchange(last_met[other], j) != j) partners.push_back(other);
      });
    });
    if (std::ssize(partners) > most_entries) return false;
    std::sort(partners.begin() + products.starts.back(), partners.end());
    products.starts.push_back(static_cast<int>(partners.size()));
  }
  return true;
}

// From a row of sums for each fold, after one of zeros, to those of all rows
// and then of all but each fold.
void ToTrainingSums(Matrix& sums) {
  Matrix later = Matrix::Zero(sums.rows(), sums.cols());
  for (Index t = sums.rows() - 1; t > 0; --t)
    later.row(t - 1) = later.row(t) + sums.row(t);
  Eigen::RowVectorXd earlier = Eigen::RowVectorXd::Zero(sums.cols());
  for (Index t = 0; t < sums.rows(); ++t) {
    later.row(t) += earlier;
    earlier += sums.row(t);
  }
  sums = std::move(later);
}

// For each split, a row of the weighted sums of variable j times each of `size`
// partners, at their `places`, and then of j itself.
Matrix SumProducts(const FoldedData& data, const Variables& variables, int j,
                   const std::vector<int>& places, int size) {
  Matrix sums = Matrix::Zero(std::ssize(data.splits), size + 1);
  const auto add = [&](Index t, int row, double weighted) {
    double* const own = sums.row(t).data();
    own[size] += weighted;
    variables.ForEachInRow(row, [&](int other, double value) {
      own[places[other]] += weighted * value;
    });
  };
  if (data.has_folds()) {
    Index fold = 1;
    variables.ForEachInColumn(j, [&](int row, double value) {
      while (row >= data.splits[fold].held.end()) ++fold;
      add(fold, row, data.weights[row] * value);
    });
    ToTrainingSums(sums);
    return sums;
  }
  variables.ForEachInColumn(j, [&](int row, double value) {
    add(0, row, data.weights[row] * value);
    for (Index t = 1; t < sums.rows(); ++t)
      add(t, row, data.splits[t].training[row] * value);
  });
  return sums;
}

}  // namespace

std::optional<SparseProducts> SparseProducts::Of(const FoldedData& data,
                                                 Index most_entries) {
  if (most_entries == 0) return std::nullopt;
  const Variables variables(data);
  SparseProducts products{variables.origins()};
  if (!FindPartners(variables, most_entries, products)) return std::nullopt;
  products.splits.resize(data.splits.size());
  for (Split& split : products.splits) {
    split.means.resize(variables.count());
    split.values.resize(products.partners.size());
  }

  std::vector<int> places(variables.count());
  for (int j = 0; j < variables.count(); ++j) {
    const int first = products.starts[j];
    const int size = products.starts[j + 1] - first;
    for (int k = 0; k < size; ++k) places[products.partners[first + k]] = k;
    Matrix sums = SumProducts(data, variables, j, places, size);
    for (Index t = 0; t < sums.rows(); ++t) {
      Split& split = products.splits[t];
      sums.row(t) /= data.splits[t].weight;
      std::copy_n(sums.row(t).data(), size, split.values.begin() + first);
      split.means[j] = sums(t, size);
    }
  }
  return products;
}

}  // namespace bezmap
