#include "client/client.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>

#include "absl/strings/ascii.h"
#include "bezmap/v1/service.grpc.pb.h"
#include "core/base/status.h"
#include "google/protobuf/wrappers.pb.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/grpcpp.h"
#include "io/files.h"
#include "proto/grpc_status.h"

namespace bezmap {
namespace {

// A server may have been started along with this process.
constexpr std::chrono::milliseconds kFirstConnectWait{2000};
constexpr std::chrono::milliseconds kReconnectWait{500};

std::shared_ptr<grpc::Channel> OpenChannel(
    const std::string& address,
    const std::shared_ptr<grpc::ChannelCredentials>& credentials) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  // gRPC's own backoff grows to minutes, long after a server is back.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Ends calls to a server whose machine vanished without closing them.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A proxy that is set for the web must not get the data and the token.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

class Client final : public Api {
 public:
  Client(const std::string& address, std::string token,
         const std::shared_ptr<grpc::ChannelCredentials>& credentials)
      : address_(address),
        token_(std::move(token)),
        channel_(OpenChannel(address, credentials)),
        stub_(v1::BezmapService::NewStub(channel_)) {}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define BEZMAP_SEND_CALL(Method, Response)                               \
  absl::StatusOr<Response> Method(const v1::Method##Request& request,    \
                                  const Caller& /*caller*/) override {   \
    Response response;                                                   \
    BEZMAP_RETURN_IF_ERROR(                                              \
        Explain(stub_->Method(NewContext().get(), request, &response))); \
    return response;                                                     \
  }
#define BEZMAP_SEND_STREAMED_CALL(Method, Item)                         \
  absl::Status Method(const v1::Method##Request& request,               \
                      const Caller& /*caller*/, const Sink<Item>& sink) \
      override {                                                        \
    return Receive(&Stub::Method, request, sink);                       \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  BEZMAP_FOR_EACH_UNARY_CALL(BEZMAP_SEND_CALL)
  BEZMAP_FOR_EACH_STREAMED_CALL(BEZMAP_SEND_STREAMED_CALL)
#undef BEZMAP_SEND_CALL
#undef BEZMAP_SEND_STREAMED_CALL

  absl::StatusOr<v1::UploadDataResponse> UploadData(
      absl::string_view content, const Caller& /*caller*/) override {
    return Upload<v1::UploadDataResponse>(&Stub::UploadData,
                                          v1::UploadDataRequest(), content);
  }

  absl::StatusOr<v1::Session> ImportMap(const std::string& name,
                                        absl::string_view content,
                                        const Caller& /*caller*/) override {
    v1::ImportMapRequest request;
    request.set_name(name);
    return Upload<v1::Session>(&Stub::ImportMap, request, content);
  }

 private:
  using Stub = v1::BezmapService::Stub;

  std::unique_ptr<grpc::ClientContext> NewContext() const {
    // A call on a broken channel fails without driving its reconnection, which
    // gRPC would then finish only every five seconds.
    const bool first = !tried_.exchange(true);
    if (first || channel_->GetState(/*try_to_connect=*/true) ==
                     GRPC_CHANNEL_TRANSIENT_FAILURE) {
      channel_->WaitForConnected(std::chrono::system_clock::now() +
                                 (first ? kFirstConnectWait : kReconnectWait));
    }
    auto context = std::make_unique<grpc::ClientContext>();
    if (!token_.empty())
      context->AddMetadata("authorization", "Bearer " + token_);
    return context;
  }

  absl::Status Explain(const grpc::Status& status) const {
    if (status.error_code() != grpc::StatusCode::UNAVAILABLE)
      return FromGrpc(status);
    return At(FromGrpc(status), "the server at ", address_, " is unavailable");
  }

  template <typename Response, typename Method, typename Request>
  absl::StatusOr<Response> Upload(Method method, Request request,
                                  absl::string_view content) {
    const auto context = NewContext();
    Response response;
    const auto writer = std::invoke(method, *stub_, context.get(), &response);
    for (size_t at = 0; at < content.size(); at += kChunkBytes) {
      request.set_content(std::string(content.substr(at, kChunkBytes)));
      if (!writer->Write(request)) break;
    }
    writer->WritesDone();
    BEZMAP_RETURN_IF_ERROR(Explain(writer->Finish()));
    return response;
  }

  template <typename Method, typename Request, typename Item>
  absl::Status Receive(Method method, const Request& request,
                       const Sink<Item>& sink) {
    const auto context = NewContext();
    const auto reader = std::invoke(method, *stub_, context.get(), request);
    for (Item item; reader->Read(&item);) {
      if (!sink(item)) context->TryCancel();
    }
    return Explain(reader->Finish());
  }

  const std::string address_;
  const std::string token_;
  const std::shared_ptr<grpc::Channel> channel_;
  const std::unique_ptr<Stub> stub_;
  mutable std::atomic<bool> tried_ = false;
};

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> Secure(
    const std::string& address, const Credentials& credentials) {
  // gRPC aborts on other characters in metadata.
  if (!std::ranges::all_of(credentials.token, absl::ascii_isprint)) {
    return Invalid("the token may hold printable ASCII characters only");
  }
  if (credentials.certificate.empty() != credentials.key.empty()) {
    return Invalid("a client certificate needs both --tls-cert and --tls-key");
  }
  if (!credentials.tls && credentials.ca.empty() && credentials.key.empty()) {
    if (!credentials.token.empty() && !credentials.allow_plaintext &&
        !IsLoopback(address)) {
      return Invalid("the token would travel to ", address,
                     " in plain text; give --tls, or --allow-plaintext");
    }
    return grpc::InsecureChannelCredentials();
  }
  grpc::SslCredentialsOptions tls;
  BEZMAP_ASSIGN_OR_RETURN(tls.pem_root_certs, ReadPem(credentials.ca));
  BEZMAP_ASSIGN_OR_RETURN(tls.pem_cert_chain, ReadPem(credentials.certificate));
  BEZMAP_ASSIGN_OR_RETURN(tls.pem_private_key, ReadPem(credentials.key));
  return grpc::SslCredentials(tls);
}

}  // namespace

absl::StatusOr<std::string> ReadSecret(const std::string& name) {
  const char* value = secure_getenv(name.c_str());
  const char* path = secure_getenv((name + "_FILE").c_str());
  std::string secret = value != nullptr ? value : "";
  if (path != nullptr && *path != '\0') {
    if (!secret.empty())
      return Invalid("set ", name, " or ", name, "_FILE, not both");
    BEZMAP_ASSIGN_OR_RETURN(secret, ReadFile(path));
    // An empty file must not pass for there being no secret.
    if (absl::StripAsciiWhitespace(secret).empty())
      return Invalid(path, " is empty");
  }
  absl::StripAsciiWhitespace(&secret);
  return secret;
}

absl::StatusOr<std::unique_ptr<Api>> Connect(const std::string& address,
                                             const Credentials& credentials) {
  BEZMAP_ASSIGN_OR_RETURN(const auto secured, Secure(address, credentials));
  return std::make_unique<Client>(address, credentials.token, secured);
}

absl::Status CheckHealth(const std::string& address,
                         const Credentials& credentials) {
  // On the wire, the request is an empty Int32Value and the response a full
  // one.
  constexpr int kServing = 1;
  BEZMAP_ASSIGN_OR_RETURN(const auto secured, Secure(address, credentials));
  const std::shared_ptr<grpc::Channel> channel = OpenChannel(address, secured);
  channel->WaitForConnected(std::chrono::system_clock::now() +
                            kFirstConnectWait);
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kFirstConnectWait);
  const google::protobuf::Int32Value request;
  google::protobuf::Int32Value response;
  std::promise<grpc::Status> ended;
  grpc::TemplatedGenericStub<google::protobuf::Int32Value,
                             google::protobuf::Int32Value>(channel)
      .UnaryCall(
          &context, "/grpc.health.v1.Health/Check", {}, &request, &response,
          [&](grpc::Status status) { ended.set_value(std::move(status)); });
  BEZMAP_RETURN_IF_ERROR(At(FromGrpc(ended.get_future().get()),
                            "the server at ", address, " is unavailable"));
  return response.value() == kServing
             ? absl::OkStatus()
             : absl::UnavailableError(
                   "one of the server's ports cannot serve; see its log");
}

}  // namespace bezmap
