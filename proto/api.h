#ifndef BEZMAP_PROTO_API_H_
#define BEZMAP_PROTO_API_H_

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bezmap/v1/service.pb.h"

// Applies X(Method, Response) to each unary call of service.proto.
#define BEZMAP_FOR_EACH_UNARY_CALL(X)         \
  X(CreateSession, v1::Session)               \
  X(GetSession, v1::Session)                  \
  X(ListSessions, v1::ListSessionsResponse)   \
  X(DeleteSession, google::protobuf::Empty)   \
  X(LeaseTasks, v1::LeaseTasksResponse)       \
  X(RenewLeases, v1::RenewLeasesResponse)     \
  X(FailTasks, google::protobuf::Empty)       \
  X(SubmitSamples, v1::SubmitSamplesResponse) \
  X(ListSamples, v1::ListSamplesResponse)     \
  X(DeleteSample, google::protobuf::Empty)    \
  X(Query, v1::QueryResponse)                 \
  X(BatchQuery, v1::BatchQueryResponse)       \
  X(FindTradeOff, v1::QueryResponse)          \
  X(SelectModel, v1::QueryResponse)

// Declares an implementation's override of one unary call.
#define BEZMAP_OVERRIDE_CALL(Method, Response)                        \
  absl::StatusOr<Response> Method(const v1::Method##Request& request, \
                                  const Caller& caller) override;

namespace bezmap {

inline constexpr int kMaxMessageBytes = 64 << 20;
inline constexpr size_t kChunkBytes = size_t{1} << 20U;
inline constexpr int kMaxBatchValues = 8'000'000;
inline constexpr int kMaxExactWeights = 1000;

// Who a call is for. The default waits as long as it takes.
struct Caller {
  // Asked now and then by a call that waits, which gives up if it is true.
  std::function<bool()> has_left = [] { return false; };
};

// Receives a stream's next item. False ends the stream.
template <typename Item>
using Sink = std::function<bool(const Item&)>;

// The calls of service.proto, which documents them. Client sends them to a
// server and Service answers them in this process, so a worker or a command
// runs the same way on either. Thread-safe.
class Api {
 public:
  virtual ~Api() = default;

#define BEZMAP_DECLARE_CALL(Method, Response)                                 \
  virtual absl::StatusOr<Response> Method(const v1::Method##Request& request, \
                                          const Caller& caller) = 0;
  BEZMAP_FOR_EACH_UNARY_CALL(BEZMAP_DECLARE_CALL)
#undef BEZMAP_DECLARE_CALL

  virtual absl::Status WatchSession(const v1::WatchSessionRequest& request,
                                    const Caller& caller,
                                    const Sink<v1::SessionStatus>& sink) = 0;
  virtual absl::StatusOr<v1::UploadDataResponse> UploadData(
      absl::string_view content) = 0;
  virtual absl::Status DownloadData(const v1::DownloadDataRequest& request,
                                    const Sink<v1::Chunk>& sink) = 0;
  virtual absl::Status ExportMap(const v1::ExportMapRequest& request,
                                 const Sink<v1::Chunk>& sink) = 0;

  absl::StatusOr<v1::Session> FindSession(const std::string& name) {
    v1::GetSessionRequest request;
    request.set_name(name);
    return GetSession(request, {});
  }
};

// A sink that gathers a download in `content`.
inline Sink<v1::Chunk> AppendTo(std::string& content) {
  return [&content](const v1::Chunk& chunk) {
    content += chunk.content();
    return true;
  };
}

}  // namespace bezmap

#endif  // BEZMAP_PROTO_API_H_
