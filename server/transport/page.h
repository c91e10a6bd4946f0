#ifndef BEZMAP_SERVER_TRANSPORT_PAGE_H_
#define BEZMAP_SERVER_TRANSPORT_PAGE_H_

#include <string>

#include "absl/status/statusor.h"
#include "proto/api.h"

namespace bezmap {

// The page, whole: its script and its style are inside it. It calls the server
// that it came from, and suggests commands that reach `grpc_address`.
std::string LivePage(const std::string& grpc_address, bool uses_tls);

// The same page for one session, with its views inside it. It has at most 10
// MB, unless the selected models alone come near that.
absl::StatusOr<std::string> MakeReport(Api& api, const std::string& session,
                                       const std::string& title);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_TRANSPORT_PAGE_H_
