#ifndef BEZMAP_SERVER_GRPC_SERVER_H_
#define BEZMAP_SERVER_GRPC_SERVER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "proto/api.h"

namespace bezmap {

// Serves an Api over gRPC, with the standard health and reflection services,
// until it is destroyed.
class GrpcServer {
 public:
  struct Options {
    std::string address = "127.0.0.1:50051";  // Port 0 picks a free one.
    // If set, every call but health and reflection must carry it.
    std::string token;
  };

  // InvalidArgument unless the address is HOST:PORT, and on loopback or
  // guarded by a token.
  static absl::Status Check(const Options& options);

  // `api` must outlive the server.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(
      Api& api, const Options& options);

  virtual ~GrpcServer() = default;

  // With the port that was bound.
  virtual const std::string& address() const = 0;
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_GRPC_SERVER_H_
