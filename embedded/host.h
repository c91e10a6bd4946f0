#ifndef BEZMAP_EMBEDDED_HOST_H_
#define BEZMAP_EMBEDDED_HOST_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/tuning.h"
#include "server/calls/service.h"

namespace bezmap {

// The one service of a program that embeds bezmap, with a worker on each core.
// It starts at its first use. A child of fork has its parent's sessions, and
// starts a service of its own on them. All of these are thread-safe.

std::shared_ptr<Service> HostedService();

// Creates a session, which the workers solve with the request's regression for
// as long as it exists.
absl::StatusOr<v1::Session> HostSession(const TuningRequest& request);

// Frees the regressions of sessions that have been deleted.
void ForgetDeletedSessions();

// Ends the threads, which must not run while the program exits.
void StopHosting();

}  // namespace bezmap

#endif  // BEZMAP_EMBEDDED_HOST_H_
