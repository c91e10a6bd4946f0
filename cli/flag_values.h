#ifndef BEZMAP_CLI_FLAG_VALUES_H_
#define BEZMAP_CLI_FLAG_VALUES_H_

#include <google/protobuf/descriptor.h>

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace bezmap {

// The parts of "a, b", without their spaces.
std::vector<std::string> SplitList(const std::string& text);

// From texts of the form KEY=VALUE.
absl::StatusOr<std::map<std::string, std::string>> ParseLabels(
    const std::vector<std::string>& texts);

// The enum value whose name is `prefix` and then `text`, as in "all-at-once".
absl::StatusOr<int> ParseChoice(const google::protobuf::EnumDescriptor& choices,
                                const std::string& prefix,
                                const std::string& text);

}  // namespace bezmap

#endif  // BEZMAP_CLI_FLAG_VALUES_H_
