#ifndef BEZMAP_CLIENT_WORKER_H_
#define BEZMAP_CLIENT_WORKER_H_

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/parallel.h"
#include "core/problem/regression.h"
#include "proto/api.h"

namespace bezmap {

// Gets the solver for a built-in session.
using SolverSource =
    std::function<absl::StatusOr<std::shared_ptr<const Regression>>(
        const v1::Session&)>;

// Reads the data from `data_path`, and refuses it unless it is the session's.
// With no path, downloads it through `api`, which must outlive the source.
SolverSource SolverFromData(Api& api, std::string data_path = "");

struct WorkerOptions {
  // If empty, every session with a built-in problem. It may be pinned
  // (proto/session_name.h), and `until_finished` pins it at the first lease.
  std::string session;
  int threads = CoreCount();
  // Return once `session` has finished, and not wait for exact queries.
  bool until_finished = false;
};

// Solves tasks until `stop`, then hands back those it has not begun. It waits
// for a server that is away and for a session that does not exist yet, and
// keeps its results until they are acknowledged. Fails on a wrong token, if
// it cannot solve the session that it was told to, or if a pinned one is gone.
absl::Status RunWorker(Api& api, const WorkerOptions& options,
                       const SolverSource& source, const std::stop_token& stop);

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_WORKER_H_
