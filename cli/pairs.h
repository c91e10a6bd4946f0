#ifndef BEZMAP_CLI_PAIRS_H_
#define BEZMAP_CLI_PAIRS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "cli/session_handle.h"

namespace bezmap {

// What `fit` and `submit` share: files of weights and solutions, and the custom
// session that they go to.
struct PairFiles {
  std::string params;
  std::string values;
  int header = 0;
  std::optional<int> objectives;
  std::optional<int> degree;
  std::string method;
  std::string init;
  std::string freeze;
  double smoothness = 0;
  std::string normalize;
  std::string data_version;
  // What no flag sets; the flags above are added to it.
  v1::FitSettings settings;

  std::vector<Flag> Flags(std::vector<Flag> more);

  // Checks everything, creates the session unless it exists, sends the rows,
  // and waits for the map to take them in.
  absl::StatusOr<v1::SubmitSamplesResponse> Send(SessionHandle& handle) const;
};

}  // namespace bezmap

#endif  // BEZMAP_CLI_PAIRS_H_
