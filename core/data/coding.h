#ifndef BEZMAP_CORE_DATA_CODING_H_
#define BEZMAP_CORE_DATA_CODING_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"
#include "core/data/dataset.h"

// How the columns that users have become a problem's features.

namespace bezmap {

// A column of numbers, which is one feature, or of text, whose levels have an
// indicator each.
struct Input {
  // The longest name of a feature, a class or a group that a problem takes.
  static constexpr size_t kMaxNameBytes = 256;

  // With imputation, the level that stands for a missing text. It comes last.
  static constexpr const char* kMissingLevel = "(missing)";

  std::string name;
  std::vector<std::string> levels;  // Empty for a column of numbers.
  // Otherwise the first of several levels is the reference and has no feature,
  // since all the indicators sum to the intercept's column.
  bool all_levels = false;

  Index reference_levels() const {
    return levels.size() > 1 && !all_levels ? 1 : 0;
  }
  Index width() const {
    return levels.empty() ? 1 : std::ssize(levels) - reference_levels();
  }
  // The column's own name, or COLUMN=LEVEL for each indicator.
  std::vector<std::string> FeatureNames() const;
};

// The inputs take their values in turn from the rows of `numbers`, and from
// `levels`, which has each observation's position among a text column's levels.
// What is unknown is NaN, and there -1.
struct InputValues {
  Matrix numbers;
  std::vector<std::vector<int>> levels;
};

Index CountFeatures(const std::vector<Input>& inputs);

// Whether indicators leave the features of any row mostly zero.
bool AreMostlyZero(const std::vector<Input>& inputs);

// Each feature's weighted mean over the observations where it is known, or 0.
Vector MeansOfKnown(const std::vector<Input>& inputs, const InputValues& values,
                    const Vector& weights);

// These give the same features, as Dataset holds them. What is unknown gets the
// feature's fill or, if `fills` is empty, zero.
absl::StatusOr<Matrix> EncodeDense(const std::vector<Input>& inputs,
                                   InputValues values, const Vector& fills);
absl::StatusOr<SparseColumns> EncodeSparse(const std::vector<Input>& inputs,
                                           const InputValues& values,
                                           const Vector& fills);

}  // namespace bezmap

#endif  // BEZMAP_CORE_DATA_CODING_H_
