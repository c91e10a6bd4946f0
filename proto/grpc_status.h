#ifndef BEZMAP_PROTO_GRPC_STATUS_H_
#define BEZMAP_PROTO_GRPC_STATUS_H_

#include <string>

#include "absl/status/status.h"
#include "grpcpp/support/status.h"

// The two libraries number their status codes alike.

namespace bezmap {

inline grpc::Status ToGrpc(const absl::Status& status) {
  // gRPC drops a message that overflows its 8 KiB of escaped metadata.
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, 2000))};
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message()};
}

}  // namespace bezmap

#endif  // BEZMAP_PROTO_GRPC_STATUS_H_
