#ifndef BEZMAP_CLIENT_PENALTY_OPTIONS_H_
#define BEZMAP_CLIENT_PENALTY_OPTIONS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bezmap/v1/spec.pb.h"

namespace bezmap {

// The penalties as users give them. A text column's name stands for all of its
// features.
struct PenaltyOptions {
  std::string penalty = "elastic-net";  // As ParsePenalty reads it.
  bool per_group = false;
  // If empty, each column is a group.
  std::string groups_path;
  // Each is empty, a number for every feature, "name=value,...", or a file of
  // feature,value rows.
  std::string factors;
  std::string lower;
  std::string upper;
  std::vector<std::string> unpenalized;
};

// For a problem whose features and text columns are set.
absl::StatusOr<v1::Penalties> DescribePenalties(
    const PenaltyOptions& options, const v1::BuiltinProblem& problem);

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_PENALTY_OPTIONS_H_
