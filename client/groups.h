#ifndef BEZMAP_CLIENT_GROUPS_H_
#define BEZMAP_CLIENT_GROUPS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace bezmap {

struct Groups {
  std::vector<std::string> names;  // In the order that the file first has them.
  std::vector<int> of_feature;     // An index into `names`.
};

// Reads rows of `feature,group`, with or without a header, or a row of features
// over a row of labels. Every feature must be in exactly one group.
absl::StatusOr<Groups> ReadGroups(const std::string& path,
                                  const std::vector<std::string>& features);

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_GROUPS_H_
