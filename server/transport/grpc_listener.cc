#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include <chrono>
#include <utility>

#include "bezmap/v1/service.grpc.pb.h"
#include "core/base/status.h"
#include "proto/data.h"
#include "proto/grpc_status.h"
#include "server/transport/listener.h"

namespace bezmap {
namespace {

using Context = grpc::ServerContext;

// Each call in progress takes a thread. Past this, calls are refused.
constexpr int kMaxThreads = 4096;
// With gRPC's default of two, busy servers start a thread for most calls.
constexpr int kMaxPollers = 64;
// gRPC's default of five minutes would drop clients for their keepalive pings.
constexpr int kMinPingMillis = 5000;
// Holds the largest map that a session may make.
constexpr size_t kMaxMapFileBytes = size_t{1} << 30U;

template <typename Response>
absl::Status Deliver(absl::StatusOr<Response> result, Response* response) {
  BEZMAP_ASSIGN_OR_RETURN(*response, std::move(result));
  return absl::OkStatus();
}

class Handlers final : public v1::BezmapService::Service {
 public:
  Handlers(Api& api, const Gate& gate) : api_(api), gate_(gate) {}

  // NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define BEZMAP_HANDLE_CALL(Method, Response)                                \
  grpc::Status Method(Context* context, const v1::Method##Request* request, \
                      Response* response) override {                        \
    return Handle(#Method, context, [&](const Caller& caller) {             \
      return Deliver(api_.Method(*request, caller), response);              \
    });                                                                     \
  }
#define BEZMAP_HANDLE_STREAMED_CALL(Method, Item)                           \
  grpc::Status Method(Context* context, const v1::Method##Request* request, \
                      grpc::ServerWriter<Item>* writer) override {          \
    return Handle(#Method, context, [&](const Caller& caller) {             \
      return api_.Method(*request, caller, [&](const Item& item) {          \
        return writer->Write(item);                                         \
      });                                                                   \
    });                                                                     \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  BEZMAP_FOR_EACH_UNARY_CALL(BEZMAP_HANDLE_CALL)
  BEZMAP_FOR_EACH_STREAMED_CALL(BEZMAP_HANDLE_STREAMED_CALL)
#undef BEZMAP_HANDLE_CALL
#undef BEZMAP_HANDLE_STREAMED_CALL

  grpc::Status UploadData(Context* context,
                          grpc::ServerReader<v1::UploadDataRequest>* reader,
                          v1::UploadDataResponse* response) override {
    return Handle("UploadData", context, [&](const Caller& caller) {
      std::string content;
      for (v1::UploadDataRequest request; reader->Read(&request);) {
        content += request.content();
        BEZMAP_RETURN_IF_ERROR(CheckEncodedStart(content));
      }
      BEZMAP_RETURN_IF_ERROR(caller.CheckWaiting());
      return Deliver(api_.UploadData(content, caller), response);
    });
  }

  grpc::Status ImportMap(Context* context,
                         grpc::ServerReader<v1::ImportMapRequest>* reader,
                         v1::Session* response) override {
    return Handle("ImportMap", context, [&](const Caller& caller) {
      std::string name;
      std::string content;
      for (v1::ImportMapRequest request; reader->Read(&request);) {
        if (name.empty()) name = request.name();
        content += request.content();
        if (content.size() > kMaxMapFileBytes)
          return Invalid("the map file is larger than 1 GiB");
      }
      return Deliver(api_.ImportMap(name, content, caller), response);
    });
  }

  grpc::Status StreamQueries(
      Context* context,
      grpc::ServerReaderWriter<v1::BatchQueryResponse, v1::BatchQueryRequest>*
          stream) override {
    return Handle(
        "StreamQueries", context, [&](const Caller& caller) -> absl::Status {
          for (v1::BatchQueryRequest request; stream->Read(&request);) {
            BEZMAP_ASSIGN_OR_RETURN(const v1::BatchQueryResponse response,
                                    api_.BatchQuery(request, caller));
            if (!stream->Write(response)) break;
          }
          return absl::OkStatus();
        });
  }

 private:
  grpc::Status Handle(
      const char* method, Context* context,
      absl::FunctionRef<absl::Status(const Caller&)> body) const {
    const auto header = context->client_metadata().find("authorization");
    const absl::string_view authorization =
        header == context->client_metadata().end()
            ? ""
            : absl::string_view(header->second.data(), header->second.size());
    if (context->deadline() < std::chrono::system_clock::now()) {
      return {grpc::StatusCode::DEADLINE_EXCEEDED,
              "the deadline passed before the call began"};
    }
    const Caller caller{[context] {
      return context->IsCancelled()
                 ? absl::CancelledError("the caller has left")
                 : absl::OkStatus();
    }};
    return ToGrpc(gate_.Pass(method, authorization, caller, body));
  }

  Api& api_;
  const Gate& gate_;
};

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
  GrpcListener(Api& api, const Gate& gate, Endpoint endpoint,
               const ServerTls& tls)
      : handlers_(api, gate), endpoint_(std::move(endpoint)) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    builder.AddListeningPort(endpoint_.Text(), CredentialsOf(tls),
                             &endpoint_.port);
    // Otherwise a second server binds silently, and takes half the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddChannelArgument(
        GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, kMinPingMillis);
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxThreads));
    builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMaxPollers);
    builder.RegisterService(&handlers_);
    server_ = builder.BuildAndStart();
    if (server_)
      server_->GetHealthCheckService()->SetServingStatus(
          v1::BezmapService::service_full_name(), true);
  }

  ~GrpcListener() override {
    if (server_)
      server_->Shutdown(std::chrono::system_clock::now() +
                        std::chrono::seconds(2));
  }

  bool started() const { return server_ != nullptr; }
  Endpoint endpoint() const override { return endpoint_; }

 private:
  Handlers handlers_;
  Endpoint endpoint_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> ListenGrpc(Service& service,
                                                     const Gate& gate,
                                                     Endpoint endpoint,
                                                     const ServerTls& tls) {
  const std::string address = endpoint.Text();
  auto listener =
      std::make_unique<GrpcListener>(service, gate, std::move(endpoint), tls);
  if (listener->started()) return listener;
  return NotReady("cannot listen on ", address,
                  "; it is in use, or is not an address of this machine",
                  tls.certificate.empty()
                      ? ""
                      : ", or the certificate and key do not go together");
}

}  // namespace bezmap
