#ifndef BEZMAP_SERVER_CALLS_LEASES_H_
#define BEZMAP_SERVER_CALLS_LEASES_H_

#include <vector>

#include "server/session/session.h"

namespace bezmap {

// The calls that hand a session's tasks to workers. service.proto describes
// them.

// Adds what it can lease now to `response`.
absl::Status LeaseFrom(Session& session, const SessionEntry& entry,
                       const v1::LeaseTasksRequest& request,
                       v1::LeaseTasksResponse& response);
absl::StatusOr<v1::RenewLeasesResponse> RenewLeasesOf(
    Session& session, const v1::RenewLeasesRequest& request);
absl::Status FailTasksOf(Session& session, const v1::FailTasksRequest& request);

// Has workers solve `tasks` ahead of all others, and waits for them.
// FailedPrecondition as soon as there is no worker.
absl::StatusOr<Samples> SolveNow(Session& session,
                                 const std::vector<Task>& tasks,
                                 const Caller& caller);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_CALLS_LEASES_H_
