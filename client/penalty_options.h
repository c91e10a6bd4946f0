#ifndef BEZMAP_CLIENT_PENALTY_OPTIONS_H_
#define BEZMAP_CLIENT_PENALTY_OPTIONS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bezmap/v1/spec.pb.h"
#include "core/base/matrix.h"
#include "core/data/dataset.h"
#include "io/groups.h"

namespace bezmap {

// A number for some features, in any one of these forms, or in none.
struct FeatureValues {
  // A number for every feature, "name=value,...", or a file of feature,value
  // rows.
  std::string text;
  std::vector<Assignment> named;
  // One for all, or one for each feature or each column.
  Vector each;
};

// The penalties as users give them. A text column's name stands for all of its
// features.
struct PenaltyOptions {
  std::string penalty = "elastic-net";  // As ParsePenalty reads it.
  bool per_group = false;
  // Without either, each column is a group. An assignment without a feature is
  // for the column in its place.
  std::string groups_path;
  std::vector<Assignment> groups;
  FeatureValues factors;
  FeatureValues lower;
  FeatureValues upper;
  std::vector<std::string> unpenalized;
};

// Puts back the empty columns that were left out but that change a penalty: the
// links of a chain, and the members of a group, whose size is its weight. A
// file of groups is read into `options`, since a pipe can be read only once.
absl::Status RestorePenalizedColumns(PenaltyOptions& options,
                                     const std::vector<std::string>& excluded,
                                     v1::BuiltinProblem& problem,
                                     Dataset& data);

// For a problem whose features and text columns are set.
absl::StatusOr<v1::Penalties> DescribePenalties(
    const PenaltyOptions& options, const v1::BuiltinProblem& problem);

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_PENALTY_OPTIONS_H_
