#ifndef BEZMAP_SERVER_CALLS_SAMPLES_H_
#define BEZMAP_SERVER_CALLS_SAMPLES_H_

#include <string>

#include "server/session/session.h"

namespace bezmap {

// The calls on a session's samples. service.proto describes them.

absl::StatusOr<v1::SubmitSamplesResponse> Submit(
    Session& session, const v1::SubmitSamplesRequest& request,
    const Caller& caller);
absl::StatusOr<v1::ListSamplesResponse> ListSamplesOf(Session& session,
                                                      const std::string& after,
                                                      int most);
absl::Status DeleteSampleOf(Session& session, const std::string& id);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_CALLS_SAMPLES_H_
