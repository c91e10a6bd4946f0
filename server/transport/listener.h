#ifndef BEZMAP_SERVER_TRANSPORT_LISTENER_H_
#define BEZMAP_SERVER_TRANSPORT_LISTENER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/calls/service.h"
#include "server/transport/gate.h"

namespace bezmap {

// Offers a service on a port until it is destroyed.
class Listener {
 public:
  virtual ~Listener() = default;

  // With the port that was bound.
  virtual Endpoint endpoint() const = 0;
};

// The service and the gate must outlive these. FailedPrecondition: the port
// cannot be had.

// With the standard health and reflection services, which need no token.
absl::StatusOr<std::unique_ptr<Listener>> ListenGrpc(Service& service,
                                                     const Gate& gate,
                                                     Endpoint endpoint,
                                                     const ServerTls& tls);

// The page, the API as JSON, /metrics and /healthz.
absl::StatusOr<std::unique_ptr<Listener>> ListenHttp(Service& service,
                                                     const Gate& gate,
                                                     Endpoint endpoint,
                                                     const ServerTls& tls,
                                                     std::string page);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_TRANSPORT_LISTENER_H_
