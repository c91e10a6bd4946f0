#include "core/data/coding.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/status.h"

namespace bezmap {
namespace {

// 8 GB of values, which is about the most that a server takes as an upload.
constexpr Index kMaxEncodedValues = 1'000'000'000;

// An entry costs a sparse product several times what it costs a dense one.
constexpr Index kSparseFeaturesPerInput = 10;

absl::Status CheckSize(Index values, Index features, Index rows) {
  if (values <= kMaxEncodedValues) return absl::OkStatus();
  return Invalid("the columns make ", features, " features, too many for ",
                 rows, " rows");
}

double MeanOfKnown(const Eigen::ArrayXd& values, const Vector& weights) {
  Eigen::ArrayXd known = values.isFinite().cast<double>();
  if (weights.size() > 0) known *= weights.array();
  // Measuring from one of the values keeps a constant's mean exact.
  Index first = 0;
  if (!(known.maxCoeff(&first) > 0)) return 0;
  return values[first] +
         (known > 0).select(known * (values - values[first]), 0).sum() /
             known.sum();
}

Vector SharesOfLevels(const Input& input, const std::vector<int>& levels,
                      const Vector& weights) {
  Vector shares = Vector::Zero(std::ssize(input.levels));
  for (Index row = 0; row < std::ssize(levels); ++row) {
    if (levels[row] >= 0)
      shares[levels[row]] += weights.size() > 0 ? weights[row] : 1;
  }
  if (const double total = shares.sum(); total > 0) shares /= total;
  return shares;
}

// Calls visit(feature, row, value) for each number, and for each indicator that
// is not zero. A feature's rows ascend.
template <typename Visit>
void ForEachValue(const std::vector<Input>& inputs, const InputValues& values,
                  const Vector& fills, Visit visit) {
  Index feature = 0;
  Index taken = 0;
  for (auto text = values.levels.begin(); const Input& input : inputs) {
    const Index first = std::exchange(feature, feature + input.width());
    if (input.levels.empty()) {
      const double fill = fills.size() > 0 ? fills[first] : 0;
      for (Index row = 0; const double value : values.numbers.row(taken++))
        visit(first, row++, std::isnan(value) ? fill : value);
      continue;
    }
    for (Index row = 0; const int level : *text++) {
      if (level >= input.reference_levels()) {
        visit(first + level - input.reference_levels(), row, 1.0);
      } else if (level < 0 && fills.size() > 0) {
        for (Index j = first; j < feature; ++j) visit(j, row, fills[j]);
      }
      ++row;
    }
  }
}

}  // namespace

std::vector<std::string> Input::FeatureNames() const {
  if (levels.empty()) return {name};
  std::vector names(levels.begin() + reference_levels(), levels.end());
  for (std::string& level : names) level = absl::StrCat(name, "=", level);
  return names;
}

Index CountFeatures(const std::vector<Input>& inputs) {
  Index count = 0;
  for (const Input& input : inputs) count += input.width();
  return count;
}

bool AreMostlyZero(const std::vector<Input>& inputs) {
  return CountFeatures(inputs) > kSparseFeaturesPerInput * std::ssize(inputs);
}

Vector MeansOfKnown(const std::vector<Input>& inputs, const InputValues& values,
                    const Vector& weights) {
  Vector means(CountFeatures(inputs));
  Index feature = 0;
  Index taken = 0;
  for (auto text = values.levels.begin(); const Input& input : inputs) {
    if (input.levels.empty()) {
      means[feature] = MeanOfKnown(values.numbers.row(taken++), weights);
    } else {
      means.segment(feature, input.width()) =
          SharesOfLevels(input, *text++, weights).tail(input.width());
    }
    feature += input.width();
  }
  return means;
}

absl::StatusOr<Matrix> EncodeDense(const std::vector<Input>& inputs,
                                   InputValues values, const Vector& fills) {
  const Index features = CountFeatures(inputs);
  const Index rows = values.numbers.cols();
  // Numbers alone are filled in where they are, which saves a copy.
  Matrix with_text;
  if (!values.levels.empty()) {
    BEZMAP_RETURN_IF_ERROR(
        CheckSize((features - values.numbers.rows()) * rows, features, rows));
    with_text.setZero(features, rows);
  }
  Matrix& encoded = values.levels.empty() ? values.numbers : with_text;
  ForEachValue(inputs, values, fills, [&](Index j, Index row, double value) {
    encoded(j, row) = value;
  });
  return std::move(encoded);
}

absl::StatusOr<SparseColumns> EncodeSparse(const std::vector<Input>& inputs,
                                           const InputValues& values,
                                           const Vector& fills) {
  const Index features = CountFeatures(inputs);
  std::vector<Index> next(features + 1);
  ForEachValue(inputs, values, fills,
               [&](Index j, Index /*row*/, double value) {
                 if (value != 0) ++next[j + 1];
               });
  std::partial_sum(next.begin(), next.end(), next.begin());
  BEZMAP_RETURN_IF_ERROR(
      CheckSize(next.back(), features, values.numbers.cols()));
  SparseColumns sparse{std::vector<int>(next.begin(), next.end()),
                       std::vector<int>(next.back()),
                       std::vector<double>(next.back())};
  ForEachValue(inputs, values, fills, [&](Index j, Index row, double value) {
    if (value == 0) return;
    sparse.rows[next[j]] = static_cast<int>(row);
    sparse.values[next[j]++] = value;
  });
  return sparse;
}

}  // namespace bezmap
