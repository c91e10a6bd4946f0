#include "server/transport/grpc_calls.h"

#include <chrono>
#include <deque>
#include <utility>

#include "bezmap/v1/service.grpc.pb.h"
#include "core/base/status.h"
#include "proto/grpc_status.h"
#include "server/transport/request_reader.h"

namespace bezmap {
namespace {

using Context = grpc::ServerContext;
using Kind = grpc::internal::RpcMethod::RpcType;
using Bytes = grpc::ByteBuffer;
template <typename Response>
using Stream = grpc::ServerReaderWriter<Response, Bytes>;

// For each message of an upload or a download.
constexpr Deadlines::Seconds kPatience{60};
// Holds the largest map that a session may make.
constexpr size_t kMaxMapFileBytes = size_t{1} << 30U;

absl::Status Parse(Bytes& bytes, google::protobuf::Message& message,
                   const Caller& caller) {
  {
    grpc::ProtoBufferReader reader(&bytes);
    BEZMAP_RETURN_IF_ERROR(
        ReserveForParsing(reader, *message.GetDescriptor(), caller));
  }
  const bool parsed = [&] {
    grpc::ProtoBufferReader reader(&bytes);
    return message.ParseFromZeroCopyStream(&reader);
  }();
  bytes.Clear();
  return parsed ? absl::OkStatus()
                : Invalid("the request is not a ",
                          std::string(message.GetTypeName()));
}

// The same caller, with memory that is given back before its call ends.
Caller WithClaim(Caller caller, Budget::Claim& claim) {
  caller.reserve = [&claim](size_t bytes) { return claim.Grow(bytes); };
  return caller;
}

class Calls final : public grpc::Service {
 public:
  Calls(bezmap::Service& service, const Gate& gate, Deadlines& deadlines)
      : service_(service), gate_(gate), deadlines_(deadlines) {
#define BEZMAP_ADD_CALL(Method, Response) AddUnary(#Method, &Api::Method);
#define BEZMAP_ADD_STREAMED_CALL(Method, Item) \
  AddStreamed(#Method, &Api::Method);
    BEZMAP_FOR_EACH_UNARY_CALL(BEZMAP_ADD_CALL)
    BEZMAP_FOR_EACH_STREAMED_CALL(BEZMAP_ADD_STREAMED_CALL)
#undef BEZMAP_ADD_CALL
#undef BEZMAP_ADD_STREAMED_CALL
    AddStream("UploadData", &Calls::UploadData);
    AddStream("ImportMap", &Calls::ImportMap);
    AddStream("StreamQueries", &Calls::StreamQueries);
  }

 private:
  void Add(const char* name, Kind kind,
           grpc::internal::MethodHandler* handler) {
    paths_.push_back(
        absl::StrCat("/", v1::BezmapService::service_full_name(), "/", name));
    AddMethod(new grpc::internal::RpcServiceMethod(paths_.back().c_str(), kind,
                                                   handler));
  }

  template <typename Request, typename Response>
  void AddUnary(const char* name,
                absl::StatusOr<Response> (Api::*call)(const Request&,
                                                      const Caller&)) {
    const auto handle = [=, this](Calls* /*self*/, Context* context,
                                  const Bytes* bytes, Response* response) {
      return Handle(name, context, [&](const Caller& caller) -> absl::Status {
        Request request;
        // The buffer is this call's own, and is not read again.
        BEZMAP_RETURN_IF_ERROR(
            Parse(const_cast<Bytes&>(*bytes), request, caller));
        BEZMAP_ASSIGN_OR_RETURN(*response, (service_.*call)(request, caller));
        return absl::OkStatus();
      });
    };
    Add(name, Kind::NORMAL_RPC,
        new grpc::internal::RpcMethodHandler<Calls, Bytes, Response>(handle,
                                                                     this));
  }

  // On the wire, a stream in one direction is a case of one in both.
  template <typename Response, typename Body>
  void AddAnyStream(const char* name, Body body) {
    const auto handle = [=, this](Calls* /*self*/, Context* context,
                                  Stream<Response>* stream) {
      return Handle(name, context, [&](const Caller& caller) {
        Deadlines::Watch watch(deadlines_, [context] { context->TryCancel(); });
        return body(*stream, watch, caller);
      });
    };
    Add(name, Kind::BIDI_STREAMING,
        new grpc::internal::BidiStreamingHandler<Calls, Bytes, Response>(handle,
                                                                         this));
  }

  template <typename Response>
  void AddStream(const char* name,
                 absl::Status (Calls::*body)(Stream<Response>&,
                                             Deadlines::Watch&,
                                             const Caller&)) {
    AddAnyStream<Response>(name, std::bind_front(body, this));
  }

  template <typename Request, typename Item>
  void AddStreamed(const char* name,
                   absl::Status (Api::*call)(const Request&, const Caller&,
                                             const Sink<Item>&)) {
    AddAnyStream<Item>(
        name,
        [=, this](Stream<Item>& stream, Deadlines::Watch& watch,
                  const Caller& caller) -> absl::Status {
          Request request;
          BEZMAP_RETURN_IF_ERROR(Read(stream, watch, request, caller).status());
          return (service_.*call)(request, caller, [&](const Item& item) {
            return Write(stream, watch, item);
          });
        });
  }

  // False at the end of the stream.
  static absl::StatusOr<bool> Read(auto& stream, Deadlines::Watch& watch,
                                   google::protobuf::Message& message,
                                   const Caller& caller) {
    Bytes bytes;
    watch.Allow(kPatience);
    const bool more = stream.Read(&bytes);
    watch.Suspend();
    BEZMAP_RETURN_IF_ERROR(more ? Parse(bytes, message, caller)
                                : caller.CheckWaiting());
    return more;
  }

  static bool Write(auto& stream, Deadlines::Watch& watch, const auto& item) {
    watch.Allow(kPatience);
    const bool written = stream.Write(item);
    watch.Suspend();
    return written;
  }

  absl::Status UploadData(Stream<v1::UploadDataResponse>& stream,
                          Deadlines::Watch& watch, const Caller& caller) {
    v1::UploadDataRequest request;
    const auto next = [&]() -> absl::StatusOr<absl::string_view> {
      for (bool more = true; more;) {
        Budget::Claim claim(gate_.budget());
        BEZMAP_ASSIGN_OR_RETURN(
            more, Read(stream, watch, request, WithClaim(caller, claim)));
        if (more && !request.content().empty()) return request.content();
      }
      return "";
    };
    BEZMAP_ASSIGN_OR_RETURN(const auto response, service_.UploadPieces(next));
    Write(stream, watch, response);
    return absl::OkStatus();
  }

  absl::Status ImportMap(Stream<v1::Session>& stream, Deadlines::Watch& watch,
                         const Caller& caller) {
    std::string name;
    std::string content;
    for (bool more = true; more;) {
      v1::ImportMapRequest request;
      BEZMAP_ASSIGN_OR_RETURN(more, Read(stream, watch, request, caller));
      if (content.size() + request.content().size() > kMaxMapFileBytes)
        return Invalid("the map file is larger than 1 GiB");
      // For the parsed file, the map and its stored record.
      BEZMAP_RETURN_IF_ERROR(caller.Reserve(3 * request.content().size()));
      if (name.empty()) name = request.name();
      content += request.content();
    }
    BEZMAP_ASSIGN_OR_RETURN(const v1::Session session,
                            service_.ImportMap(name, content, caller));
    Write(stream, watch, session);
    return absl::OkStatus();
  }

  // A client may keep it open between its queries.
  absl::Status StreamQueries(Stream<v1::BatchQueryResponse>& stream,
                             Deadlines::Watch& watch, const Caller& caller) {
    for (Bytes bytes; stream.Read(&bytes);) {
      Budget::Claim claim(gate_.budget());
      const Caller own = WithClaim(caller, claim);
      v1::BatchQueryRequest request;
      BEZMAP_RETURN_IF_ERROR(Parse(bytes, request, own));
      BEZMAP_ASSIGN_OR_RETURN(const auto response,
                              service_.BatchQuery(request, own));
      if (!Write(stream, watch, response)) break;
    }
    return absl::OkStatus();
  }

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

  bezmap::Service& service_;
  const Gate& gate_;
  Deadlines& deadlines_;
  std::deque<std::string> paths_;  // gRPC keeps pointers into them.
};

}  // namespace

std::unique_ptr<grpc::Service> MakeGrpcCalls(Service& service, const Gate& gate,
                                             Deadlines& deadlines) {
  return std::make_unique<Calls>(service, gate, deadlines);
}

}  // namespace bezmap
