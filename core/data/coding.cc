#include "core/data/coding.h"

#include <utility>

#include "core/base/status.h"

namespace bezmap {
namespace {

// 8 GB of indicators, which is about the most that a server takes as an upload.
constexpr Index kMaxEncodedValues = 1'000'000'000;

}  // namespace

std::vector<std::string> Input::FeatureNames() const {
  if (levels.empty()) return {name};
  std::vector names(levels.begin() + reference_levels(), levels.end());
  for (std::string& level : names) level = absl::StrCat(name, "=", level);
  return names;
}

absl::StatusOr<Matrix> EncodeInputs(
    const std::vector<Input>& inputs, Matrix numbers,
    const std::vector<std::vector<int>>& levels) {
  Index indicators = 0;
  for (const Input& input : inputs)
    indicators += input.levels.empty() ? 0 : input.width();
  if (indicators == 0) return numbers;
  if (indicators * numbers.cols() > kMaxEncodedValues) {
    return Invalid("the text columns have ", indicators,
                   " levels, too many for ", numbers.cols(),
                   " rows; give the data as an svmlight file");
  }
  Matrix encoded = Matrix::Zero(numbers.rows() + indicators, numbers.cols());
  Index feature = 0;
  Index taken = 0;
  for (auto text = levels.begin(); const Input& input : inputs) {
    const Index first = std::exchange(feature, feature + input.width());
    if (input.levels.empty()) {
      encoded.row(first) = numbers.row(taken++);
      continue;
    }
    for (Index row = 0; const int level : *text++) {
      const Index indicator = level - input.reference_levels();
      if (level < 0)
        encoded.col(row).segment(first, input.width()).setConstant(kUndefined);
      if (indicator >= 0) encoded(first + indicator, row) = 1;
      ++row;
    }
  }
  return encoded;
}

Vector MeansOfKnown(const Matrix& features, const Vector& weights) {
  Vector means(features.rows());
  for (Index j = 0; j < means.size(); ++j) {
    const Eigen::ArrayXd values = features.row(j);
    Eigen::ArrayXd known = values.isFinite().cast<double>();
    if (weights.size() > 0) known *= weights.array();
    // Measuring from one of the values keeps a constant's mean exact.
    Index first = 0;
    means[j] = known.maxCoeff(&first) > 0
                   ? values[first] +
                         (known > 0)
                                 .select(known * (values - values[first]), 0)
                                 .sum() /
                             known.sum()
                   : 0;
  }
  return means;
}

void FillIn(const Vector& fills, Matrix& features) {
  for (Index j = 0; j < features.rows(); ++j)
    features.row(j) =
        features.row(j).array().isNaN().select(fills[j], features.row(j));
}

}  // namespace bezmap
