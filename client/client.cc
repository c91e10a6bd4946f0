#include "client/client.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "bezmap/v1/service.grpc.pb.h"
#include "core/base/status.h"
#include "grpcpp/grpcpp.h"
#include "proto/grpc_status.h"

namespace bezmap {
namespace {

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address) {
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
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(),
                                   arguments);
}

class Client final : public Api {
 public:
  Client(const std::string& address, std::string token)
      : address_(address),
        token_(std::move(token)),
        channel_(OpenChannel(address)),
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
  // NOLINTEND(bugprone-macro-parentheses)
  BEZMAP_FOR_EACH_UNARY_CALL(BEZMAP_SEND_CALL)
#undef BEZMAP_SEND_CALL

  absl::Status WatchSession(const v1::WatchSessionRequest& request,
                            const Caller& /*caller*/,
                            const Sink<v1::SessionStatus>& sink) override {
    return Receive(&Stub::WatchSession, request, sink);
  }

  absl::StatusOr<v1::UploadDataResponse> UploadData(
      absl::string_view content) override {
    const auto context = NewContext();
    v1::UploadDataResponse response;
    const auto writer = stub_->UploadData(context.get(), &response);
    v1::UploadDataRequest request;
    for (size_t at = 0; at < content.size(); at += kChunkBytes) {
      request.set_content(std::string(content.substr(at, kChunkBytes)));
      if (!writer->Write(request)) break;
    }
    writer->WritesDone();
    BEZMAP_RETURN_IF_ERROR(Explain(writer->Finish()));
    return response;
  }

  absl::Status DownloadData(const v1::DownloadDataRequest& request,
                            const Sink<v1::Chunk>& sink) override {
    return Receive(&Stub::DownloadData, request, sink);
  }

  absl::Status ExportMap(const v1::ExportMapRequest& request,
                         const Sink<v1::Chunk>& sink) override {
    return Receive(&Stub::ExportMap, request, sink);
  }

 private:
  using Stub = v1::BezmapService::Stub;

  std::unique_ptr<grpc::ClientContext> NewContext() const {
    // A call on a broken channel fails without driving its reconnection, which
    // gRPC would then finish only every five seconds.
    if (channel_->GetState(/*try_to_connect=*/true) ==
        GRPC_CHANNEL_TRANSIENT_FAILURE) {
      channel_->WaitForConnected(std::chrono::system_clock::now() +
                                 std::chrono::milliseconds(500));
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
};

}  // namespace

absl::StatusOr<std::unique_ptr<Api>> Connect(const std::string& address,
                                             const std::string& token) {
  // gRPC aborts on other characters in metadata.
  if (!std::ranges::all_of(token, absl::ascii_isprint)) {
    return Invalid("the token may hold printable ASCII characters only");
  }
  return std::make_unique<Client>(address, token);
}

}  // namespace bezmap
