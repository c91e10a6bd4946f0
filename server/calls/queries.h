#ifndef BEZMAP_SERVER_CALLS_QUERIES_H_
#define BEZMAP_SERVER_CALLS_QUERIES_H_

#include <memory>

#include "server/session/session.h"

namespace bezmap {

// The calls that read a session's map. Each works from one snapshot of it.
#define BEZMAP_DECLARE_QUERY(Method, Response)                         \
  absl::StatusOr<Response> Respond(Session& session,                   \
                                   const v1::Method##Request& request, \
                                   const Caller& caller);
BEZMAP_FOR_EACH_QUERY(BEZMAP_DECLARE_QUERY)
#undef BEZMAP_DECLARE_QUERY

// FailedPrecondition says what is missing if the state has no map.
absl::Status CheckHasMap(Session& session, const State& state);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_CALLS_QUERIES_H_
