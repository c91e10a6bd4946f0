#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>

#include <chrono>
#include <utility>

#include "bezmap/v1/service.grpc.pb.h"
#include "core/base/status.h"
#include "server/transport/acceptor.h"
#include "server/transport/grpc_calls.h"
#include "server/transport/listener.h"

namespace bezmap {
namespace {

// Each call in progress takes a thread. Past this, calls are refused.
constexpr int kMaxThreads = 4096;
// With gRPC's default of two, busy servers start a thread for most calls.
constexpr int kMaxPollers = 64;
// For the store, uploads, and some connections to the other port.
constexpr int kSpareDescriptors = 128;

constexpr int kSecond = 1000;
constexpr std::array<std::pair<const char*, int>, 6> kArguments = {
    {// gRPC's default of five minutes would drop clients for their pings.
     {GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5 * kSecond},
     {GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 10 * kSecond},
     // Ends the calls of a client whose machine vanished.
     {GRPC_ARG_KEEPALIVE_TIME_MS, 60 * kSecond},
     {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
     // Clients then spread over new replicas. Calls in progress go on.
     {GRPC_ARG_MAX_CONNECTION_AGE_MS, 300 * kSecond},
     {GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxThreads}}};

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const ServerTls& tls) {
  if (tls.certificate.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      tls.client_ca.empty()
          ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
          : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls.client_ca;
  options.pem_key_cert_pairs.push_back({tls.key, tls.certificate});
  return grpc::SslServerCredentials(options);
}

class GrpcListener final : public Listener {
 public:
  GrpcListener(Service& service, const Gate& gate, Endpoint endpoint)
      : gate_(gate),
        endpoint_(std::move(endpoint)),
        calls_(MakeGrpcCalls(service, gate, deadlines_)) {}

  ~GrpcListener() override {
    acceptor_.reset();
    if (server_)
      server_->Shutdown(std::chrono::system_clock::now() +
                        std::chrono::seconds(2));
  }

  absl::Status Start(const ServerTls& tls) {
    BEZMAP_ASSIGN_OR_RETURN(acceptor_, Acceptor::Bind(endpoint_));
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    connections_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        CredentialsOf(tls));
    for (const auto& [name, value] : kArguments)
      builder.AddChannelArgument(name, value);
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    // For messages that have yet to reach a call.
    builder.SetResourceQuota(
        grpc::ResourceQuota()
            .SetMaxThreads(kMaxThreads)
            .Resize(std::max(gate_.budget().size() / 2,
                             size_t{2} * kMaxMessageBytes)));
    builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMaxPollers);
    builder.RegisterService(calls_.get());
    server_ = builder.BuildAndStart();
    if (!server_)
      return NotReady("cannot listen on ", endpoint_.Text(),
                      ": the certificate and key do not go together");
    Tick();
    acceptor_->Start(
        gate_.health(),
        {"gRPC", kSpareDescriptors,
         [this, listening = acceptor_->listening_socket()](int socket) {
           grpc::experimental::ExternalConnectionAcceptor::
               NewConnectionParameters connection;
           connection.listener_fd = listening;
           connection.fd = socket;
           connections_->HandleNewConnection(&connection);
         },
         [this] { Tick(); }});
    return absl::OkStatus();
  }

  Endpoint endpoint() const override { return endpoint_; }

 private:
  void Tick() {
    deadlines_.Enforce(kMaxThreads);
    const bool serving = gate_.health().Check().ok();
    if (std::exchange(serving_, serving) == serving) return;
    for (const char* name : {"", v1::BezmapService::service_full_name()})
      server_->GetHealthCheckService()->SetServingStatus(name, serving);
  }

  const Gate& gate_;
  Endpoint endpoint_;
  Deadlines deadlines_;
  std::unique_ptr<grpc::Service> calls_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> connections_;
  std::optional<bool> serving_;
  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> ListenGrpc(Service& service,
                                                     const Gate& gate,
                                                     Endpoint endpoint,
                                                     const ServerTls& tls) {
  auto listener =
      std::make_unique<GrpcListener>(service, gate, std::move(endpoint));
  BEZMAP_RETURN_IF_ERROR(listener->Start(tls));
  return listener;
}

}  // namespace bezmap
