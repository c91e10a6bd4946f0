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

}  // namespace

absl::Status CheckValues(const Dataset& data) {
  const auto fits = [&](const Vector& part) {
    return part.size() == 0 || part.size() == data.rows();
  };
  if (!IsWellFormed(data.sparse, data.rows()) || !fits(data.weights) ||
      !fits(data.offsets) || data.targets.rows() != 1 ||
      (data.dense.rows() > 0 &&
       (data.sparse.count() > 0 || data.dense.cols() != data.rows()))) {
    return Invalid("the data's parts do not fit together");
  }
  if (data.features() < 1) return Invalid("the data has no feature column");
  if (!IsModest(data.dense) || !IsModest(data.targets) ||
      !IsModest(data.sparse.values) || !IsModest(data.weights) ||
      !IsModest(data.offsets)) {
    return Invalid(
        "the data holds a value that is not finite or exceeds 1e150");
  }
  if ((data.weights.array() < 0).any())
    return Invalid("a row's weight is negative");
  return absl::OkStatus();
}

Vector LinearPredictors(const Dataset& data, double intercept,
                        const VectorView& coefficients) {
  Vector sums = data.dense.rows() > 0 ? SumRows(data.dense, coefficients)
                                      : Vector::Zero(data.rows());
  const SparseColumns& sparse = data.sparse;
  for (Index j = 0; j < sparse.count(); ++j) {
    for (int at = sparse.starts[j]; at < sparse.starts[j + 1]; ++at) {
      sums[sparse.rows[at]] += coefficients[j] * sparse.values[at];
    }
  }
  if (data.offsets.size() > 0) sums += data.offsets;
  return sums.array() + intercept;
}

}  // namespace bezmap
