#ifndef BEZMAP_CLIENT_TUNING_H_
#define BEZMAP_CLIENT_TUNING_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/penalty_options.h"
#include "core/problem/regression.h"
#include "io/schema.h"
#include "proto/api.h"

namespace bezmap {

// A penalized regression.
struct TuningOptions {
  ColumnChoices columns;
  PenaltyOptions penalties;
  bool upload = true;
  bool with_loss_model = true;
  // Without what comes from the data or from the options above.
  v1::SessionSpec spec;
};

struct Tuning {
  v1::Session session;
  // For workers in this process, which then need not read the data again.
  std::shared_ptr<const Regression> regression;
};

// All that a server is sent.
struct TuningRequest {
  v1::CreateSessionRequest creation;
  std::string upload;  // Empty if the data stays with the workers.
  std::shared_ptr<const Regression> regression;
};

// `options` must have the spec that reading the data left.
absl::StatusOr<TuningRequest> PrepareTuning(const std::string& name,
                                            const TuningOptions& options,
                                            Dataset data);

// Reads the data, uploads it if the server lacks it, and creates the session
// `name`, or finds it if it exists with the same spec.
absl::StatusOr<Tuning> StartTuning(Api& api, const std::string& name,
                                   const std::string& data_path,
                                   TuningOptions options);

// Reports the session's status until it has finished, and returns the session.
// A server may be away for ten minutes meanwhile. It fails if `name`, which may
// be pinned (proto/session_name.h), comes to mean another session.
absl::StatusOr<v1::Session> AwaitFinish(Api& api, const std::string& name,
                                        const Sink<v1::SessionStatus>& report);

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_TUNING_H_
