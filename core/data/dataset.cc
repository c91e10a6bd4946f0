#include "core/data/dataset.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/linear.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

// Squares of larger values would overflow.
bool IsModest(const auto& values) {
  return std::all_of(values.data(), values.data() + values.size(),
                     [](double value) { return std::abs(value) < 1e150; });
}

}  // namespace

bool IsWellFormed(const SparseColumns& sparse, Index rows) {
  if (sparse.starts.empty() || sparse.starts[0] != 0 ||
      !std::ranges::is_sorted(sparse.starts) ||
      sparse.starts.back() != std::ssize(sparse.rows) ||
      sparse.rows.size() != sparse.values.size()) {
    return false;
  }
  for (Index j = 0; j < sparse.count(); ++j) {
    int before = -1;
    for (int at = sparse.starts[j]; at < sparse.starts[j + 1]; ++at) {
      if (std::exchange(before, sparse.rows[at]) >= sparse.rows[at] ||
          before >= rows)
        return false;
    }
  }
  return true;
}

absl::Status CheckValues(const Dataset& data) {
  const auto fits = [&](const Vector& part) {
    return part.size() == 0 || part.size() == data.rows();
  };
  if (!IsWellFormed(data.sparse, data.rows()) || !fits(data.weights) ||
      !fits(data.offsets) || data.targets.rows() < 1 ||
      (data.splits.rows() > 0 && data.splits.cols() != data.rows()) ||
      (data.dense.rows() > 0 &&
       (data.sparse.count() > 0 || data.dense.cols() != data.rows()))) {
    return Invalid("the data's parts do not fit together");
  }
  if (data.features() < 1) return Invalid("the data has no feature column");
  if (!IsModest(data.dense) || !IsModest(data.targets) ||
      !IsModest(data.sparse.values) || !IsModest(data.weights) ||
      !IsModest(data.offsets) || !IsModest(data.splits)) {
    return Invalid(
        "the data holds a value that is not finite or exceeds 1e150");
  }
  if ((data.weights.array() < 0).any())
    return Invalid("a row's weight is negative");
  return absl::OkStatus();
}

Matrix LinearPredictors(const Dataset& data, const Vector& intercepts,
                        const Matrix& coefficients) {
  Matrix sums = data.dense.rows() > 0
                    ? SumRowsEach(data.dense, coefficients)
                    : Matrix::Zero(coefficients.rows(), data.rows());
  const SparseColumns& sparse = data.sparse;
  for (Index j = 0; j < sparse.count(); ++j) {
    for (int at = sparse.starts[j]; at < sparse.starts[j + 1]; ++at)
      sums.col(sparse.rows[at]) += coefficients.col(j) * sparse.values[at];
  }
  if (data.offsets.size() > 0) sums.rowwise() += data.offsets.transpose();
  return sums.colwise() + intercepts;
}

void BalanceClasses(Dataset& data) {
  if (data.weights.size() == 0) data.weights.setOnes(data.rows());
  if (const auto classes = static_cast<Index>(data.targets.maxCoeff()) + 1;
      classes > 2) {
    const Eigen::VectorXi codes = data.target().cast<int>();
    Vector totals = Vector::Zero(classes);
    for (Index i = 0; i < data.rows(); ++i) totals[codes[i]] += data.weights[i];
    data.weights =
        (data.weights.array() > 0)
            .select(totals.mean() * data.weights.cwiseQuotient(totals(codes)),
                    0);
    return;
  }
  // A proportion stands for rows of both classes, so it changes too.
  const double share = data.weights.dot(data.target()) / data.weights.sum();
  if (!(share > 0 && share < 1)) return;
  const Eigen::ArrayXd successes = data.target().array() / share;
  const Eigen::ArrayXd both =
      successes + (1 - data.target().array()) / (1 - share);
  data.weights.array() *= both / 2;
  data.targets = (successes / both).transpose();
}

}  // namespace bezmap
