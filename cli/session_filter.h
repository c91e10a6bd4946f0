#ifndef BEZMAP_CLI_SESSION_FILTER_H_
#define BEZMAP_CLI_SESSION_FILTER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "proto/api.h"

namespace bezmap {

// The flags that pick sessions by their labels and their age.
struct SessionFilter {
  std::vector<std::string> labels;
  std::string older_than;

  bool given() const { return !labels.empty() || !older_than.empty(); }
  std::vector<Flag> Flags(std::vector<Flag> more);

  // Those that pass. A session of unknown age is not older than anything.
  absl::StatusOr<std::vector<v1::Session>> Find(Api& api) const;
};

absl::StatusOr<std::vector<v1::Alias>> ListAllAliases(Api& api);

}  // namespace bezmap

#endif  // BEZMAP_CLI_SESSION_FILTER_H_
