#ifndef BEZMAP_SERVER_TRANSPORT_LOCAL_HEALTH_H_
#define BEZMAP_SERVER_TRANSPORT_LOCAL_HEALTH_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/transport/acceptor.h"

namespace bezmap {

// A server tells its health to processes on its own machine, so that a
// container's check needs none of its TLS settings. `port` is its gRPC port.

absl::StatusOr<std::unique_ptr<Acceptor>> OfferLocalHealth(Health& health,
                                                           int port);

absl::Status AskLocalHealth(int port);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_TRANSPORT_LOCAL_HEALTH_H_
