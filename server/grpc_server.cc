#include "server/grpc_server.h"

#include <arpa/inet.h>
#include <openssl/crypto.h>

#include <utility>

#include "absl/strings/numbers.h"
#include "bezmap/v1/service.grpc.pb.h"
#include "core/base/status.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/grpcpp.h"
#include "grpcpp/health_check_service_interface.h"
#include "proto/digest.h"
#include "proto/grpc_status.h"

namespace bezmap {
namespace {

using Context = grpc::ServerContext;

constexpr size_t kMaxUploadBytes = size_t{8} << 30U;

std::string HostOf(const std::string& address) {
  return address.substr(0, address.rfind(':'));
}

bool IsLoopback(const std::string& host) {
  in_addr parsed{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &parsed) == 1 &&
          ntohl(parsed.s_addr) >> 24U == 127);
}

template <typename Response>
absl::Status Deliver(absl::StatusOr<Response> result, Response* response) {
  BEZMAP_ASSIGN_OR_RETURN(*response, std::move(result));
  return absl::OkStatus();
}

template <typename Item>
Sink<Item> SinkOf(grpc::ServerWriter<Item>* writer) {
  return [writer](const Item& item) { return writer->Write(item); };
}

class Handlers final : public v1::BezmapService::Service {
 public:
  Handlers(Api& api, const std::string& token)
      : api_(api),
        credentials_(token.empty() ? "" : Sha256({"Bearer ", token})) {}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define BEZMAP_HANDLE_CALL(Method, Response)                                \
  grpc::Status Method(Context* context, const v1::Method##Request* request, \
                      Response* response) override {                        \
    return Handle(context, [&](const Caller& caller) {                      \
      return Deliver(api_.Method(*request, caller), response);              \
    });                                                                     \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  BEZMAP_FOR_EACH_UNARY_CALL(BEZMAP_HANDLE_CALL)
#undef BEZMAP_HANDLE_CALL

  grpc::Status WatchSession(
      Context* context, const v1::WatchSessionRequest* request,
      grpc::ServerWriter<v1::SessionStatus>* writer) override {
    return Handle(context, [&](const Caller& caller) {
      return api_.WatchSession(*request, caller, SinkOf(writer));
    });
  }

  grpc::Status UploadData(Context* context,
                          grpc::ServerReader<v1::UploadDataRequest>* reader,
                          v1::UploadDataResponse* response) override {
    return Handle(context, [&](const Caller& /*caller*/) {
      std::string content;
      for (v1::UploadDataRequest request; reader->Read(&request);) {
        if (content.size() + request.content().size() > kMaxUploadBytes) {
          return Invalid(
              "the data is larger than 8 GiB; leave it with the workers");
        }
        content += request.content();
      }
      return Deliver(api_.UploadData(content), response);
    });
  }

  grpc::Status DownloadData(Context* context,
                            const v1::DownloadDataRequest* request,
                            grpc::ServerWriter<v1::Chunk>* writer) override {
    return Handle(context, [&](const Caller& /*caller*/) {
      return api_.DownloadData(*request, SinkOf(writer));
    });
  }

  grpc::Status StreamQueries(
      Context* context,
      grpc::ServerReaderWriter<v1::BatchQueryResponse, v1::BatchQueryRequest>*
          stream) override {
    return Handle(context, [&](const Caller& caller) -> absl::Status {
      for (v1::BatchQueryRequest request; stream->Read(&request);) {
        BEZMAP_ASSIGN_OR_RETURN(const v1::BatchQueryResponse response,
                                api_.BatchQuery(request, caller));
        if (!stream->Write(response)) break;
      }
      return absl::OkStatus();
    });
  }

  grpc::Status ExportMap(Context* context, const v1::ExportMapRequest* request,
                         grpc::ServerWriter<v1::Chunk>* writer) override {
    return Handle(context, [&](const Caller& /*caller*/) {
      return api_.ExportMap(*request, SinkOf(writer));
    });
  }

 private:
  bool IsAuthorized(const Context& context) const {
    if (credentials_.empty()) return true;
    const auto found = context.client_metadata().find("authorization");
    if (found == context.client_metadata().end()) return false;
    // Comparing digests in constant time reveals nothing about the token.
    const std::string given =
        Sha256({{found->second.data(), found->second.size()}});
    return CRYPTO_memcmp(given.data(), credentials_.data(), given.size()) == 0;
  }

  // Every call passes through here.
  template <typename Body>
  grpc::Status Handle(Context* context, Body body) const {
    if (!IsAuthorized(*context)) {
      return {
          grpc::StatusCode::UNAUTHENTICATED,
          "the token is missing or wrong; set BEZMAP_TOKEN to the server's"};
    }
    return ToGrpc(body(Caller{[context] { return context->IsCancelled(); }}));
  }

  Api& api_;
  const std::string credentials_;
};

class RunningServer final : public GrpcServer {
 public:
  RunningServer(Api& api, const Options& options)
      : handlers_(api, options.token) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(options.address, grpc::InsecureServerCredentials(),
                             &port);
    // Otherwise a second server binds silently, and takes half the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddChannelArgument(
        GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5000);
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    // With gRPC's default of two, busy servers start a thread for most calls.
    builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 64);
    builder.RegisterService(&handlers_);
    server_ = builder.BuildAndStart();
    address_ = absl::StrCat(HostOf(options.address), ":", port);
    if (server_) {
      server_->GetHealthCheckService()->SetServingStatus(
          v1::BezmapService::service_full_name(), true);
    }
  }

  ~RunningServer() override {
    if (!server_) return;
    server_->Shutdown(std::chrono::system_clock::now() +
                      std::chrono::seconds(2));
  }

  bool started() const { return server_ != nullptr; }
  const std::string& address() const override { return address_; }

 private:
  Handlers handlers_;
  std::unique_ptr<grpc::Server> server_;
  std::string address_;
};

}  // namespace

absl::Status GrpcServer::Check(const Options& options) {
  const std::string host = HostOf(options.address);
  uint32_t port = 0;
  if (host == options.address ||
      !absl::SimpleAtoi(options.address.substr(host.size() + 1), &port) ||
      port > 65535) {
    return Invalid("the address '", options.address, "' is not HOST:PORT");
  }
  if (options.token.empty() && !IsLoopback(host)) {
    return Invalid("other machines could reach ", options.address,
                   "; set BEZMAP_TOKEN, or listen on 127.0.0.1");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(
    Api& api, const Options& options) {
  BEZMAP_RETURN_IF_ERROR(Check(options));
  auto server = std::make_unique<RunningServer>(api, options);
  if (!server->started()) {
    return NotReady("cannot listen on ", options.address,
                    "; it is in use, or is not an address of this machine");
  }
  return server;
}

}  // namespace bezmap
