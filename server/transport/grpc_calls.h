#ifndef BEZMAP_SERVER_TRANSPORT_GRPC_CALLS_H_
#define BEZMAP_SERVER_TRANSPORT_GRPC_CALLS_H_

#include <memory>

#include "grpcpp/grpcpp.h"
#include "server/calls/service.h"
#include "server/transport/deadlines.h"
#include "server/transport/gate.h"

namespace bezmap {

// The calls of service.proto, through the gate. Unlike the generated service,
// it parses a request only once the caller is admitted and the memory reserved.
// The arguments must outlive it.
std::unique_ptr<grpc::Service> MakeGrpcCalls(Service& service, const Gate& gate,
                                             Deadlines& deadlines);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_TRANSPORT_GRPC_CALLS_H_
