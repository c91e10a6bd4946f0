#ifndef BEZMAP_CLI_REQUESTS_H_
#define BEZMAP_CLI_REQUESTS_H_

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "cli/session_handle.h"

// What several commands ask of a session.

namespace bezmap {

// Passes on the answers at `weights`, a batch at a time. Says on standard error
// how many are far from any sample.
absl::Status QueryInBatches(
    SessionHandle& handle, const Problem& problem, const Matrix& weights,
    bool exact,
    const std::function<void(const v1::BatchQueryResponse&)>& visit);

// The flags that name one weight: --weight a,b,c, or --lambda and --alpha.
struct WeightFlags {
  std::string weight;
  std::optional<double> lambda;
  std::optional<double> alpha;

  bool given() const { return !weight.empty() || lambda || alpha; }
  std::vector<Flag> Flags(std::vector<Flag> more);
  // Without a session.
  absl::StatusOr<v1::QueryRequest> Request() const;
};

// The flags that name one model: --rule, or those of a weight.
struct ModelFlags {
  std::string rule;
  WeightFlags at;

  bool given() const { return !rule.empty() || at.given(); }
  std::vector<Flag> Flags(std::vector<Flag> more);

  // Says on standard error if the model is not exact.
  absl::StatusOr<v1::Answer> Find(SessionHandle& handle) const;
};

// Asks for the model that the rule of this name picks. Says so on standard
// error if it is not exact.
absl::StatusOr<v1::Answer> SelectModel(SessionHandle& handle,
                                       const std::string& rule,
                                       std::optional<double> alpha);

}  // namespace bezmap

#endif  // BEZMAP_CLI_REQUESTS_H_
