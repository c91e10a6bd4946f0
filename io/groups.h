#ifndef BEZMAP_IO_GROUPS_H_
#define BEZMAP_IO_GROUPS_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/data/coding.h"
#include "io/names.h"

namespace bezmap {

// What a file says about one feature.
struct Assignment {
  std::string place;  // The file and the line, if it is from a file.
  std::string feature;
  std::string value;
};

// Reads rows of `feature,value`, with or without a header, or a row of features
// over a row of values. In a header, `heading` may mark the values' column.
absl::StatusOr<std::vector<Assignment>> ReadAssignments(
    const std::string& path,
    absl::FunctionRef<bool(const std::string&)> is_feature,
    const std::string& heading);

struct Groups {
  std::vector<std::string> names;  // In the order that the file first has them.
  std::vector<int> of_feature;     // An index into `names`.
};

// Reads such a file of groups. Every input must be in exactly one, but a text
// column that the file leaves out is a group of its own.
absl::StatusOr<Groups> ReadGroups(const std::string& path,
                                  const std::vector<Input>& inputs);

// The same from what such a file says. `source` names it in messages.
absl::StatusOr<Groups> AssignGroups(const std::string& source,
                                    const std::vector<Assignment>& assignments,
                                    const std::vector<Input>& inputs);

}  // namespace bezmap

#endif  // BEZMAP_IO_GROUPS_H_
