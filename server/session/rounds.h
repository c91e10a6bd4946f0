#ifndef BEZMAP_SERVER_SESSION_ROUNDS_H_
#define BEZMAP_SERVER_SESSION_ROUNDS_H_

#include "server/session/session.h"

namespace bezmap {

// What moves a session from one state to the next.

// Closes the round if it is over, or refits to unrequested samples. If that
// cannot be stored, the last map stays, and the work is still due. Aborted if
// the state changed meanwhile, or another replica is at it.
// True if it was a refit.
absl::StatusOr<bool> FitIfDue(Session& session);

// Has a lost map refitted, and waits until it is, or the session has a trouble.
absl::Status RestoreLostMap(Session& session, const Caller& caller);

// As UpdateSession in service.proto.
absl::Status ChangeSettings(Session& session,
                            const v1::UpdateSessionRequest& request);

// Ends the session with the map that it has, and the best models so far. Like
// one made of a map file, it then takes no samples.
absl::Status Interrupt(Session& session);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SESSION_ROUNDS_H_
