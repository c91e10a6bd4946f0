#ifndef BEZMAP_PROTO_API_H_
#define BEZMAP_PROTO_API_H_

#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "bezmap/v1/service.pb.h"

// These apply X(Method, Response) to calls of service.proto.
#define BEZMAP_FOR_EACH_QUERY(X)              \
  X(Query, v1::QueryResponse)                 \
  X(BatchQuery, v1::BatchQueryResponse)       \
  X(FindTradeOff, v1::QueryResponse)          \
  X(SelectModel, v1::QueryResponse)           \
  X(Predict, v1::PredictResponse)             \
  X(Score, v1::ScoreResponse)                 \
  X(ExportModel, v1::ExportModelResponse)     \
  X(CrossValidate, v1::CrossValidateResponse) \
  X(GetView, v1::View)

#define BEZMAP_FOR_EACH_UNARY_CALL(X)         \
  X(CreateSession, v1::Session)               \
  X(GetSession, v1::Session)                  \
  X(UpdateSession, v1::Session)               \
  X(ListSessions, v1::ListSessionsResponse)   \
  X(DeleteSession, google::protobuf::Empty)   \
  X(SetAlias, v1::Alias)                      \
  X(ListAliases, v1::ListAliasesResponse)     \
  X(DeleteAlias, google::protobuf::Empty)     \
  X(LeaseTasks, v1::LeaseTasksResponse)       \
  X(RenewLeases, v1::RenewLeasesResponse)     \
  X(FailTasks, google::protobuf::Empty)       \
  X(SubmitSamples, v1::SubmitSamplesResponse) \
  X(ListSamples, v1::ListSamplesResponse)     \
  X(DeleteSample, google::protobuf::Empty)    \
  BEZMAP_FOR_EACH_QUERY(X)

// Those that answer with a stream.
#define BEZMAP_FOR_EACH_STREAMED_CALL(X) \
  X(WatchSession, v1::SessionStatus)     \
  X(DownloadData, v1::Chunk)             \
  X(ExportMap, v1::Chunk)

// These declare an implementation's override of one call.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define BEZMAP_OVERRIDE_CALL(Method, Response)                        \
  absl::StatusOr<Response> Method(const v1::Method##Request& request, \
                                  const Caller& caller) override;
#define BEZMAP_OVERRIDE_STREAMED_CALL(Method, Item)       \
  absl::Status Method(const v1::Method##Request& request, \
                      const Caller& caller, const Sink<Item>& sink) override;
// NOLINTEND(bugprone-macro-parentheses)

namespace bezmap {

inline constexpr int kMaxMessageBytes = 64 << 20;
inline constexpr size_t kChunkBytes = size_t{1} << 20U;
inline constexpr int kMaxBatchValues = 8'000'000;
inline constexpr int kMaxExactWeights = 1000;

// Who a call is for. The default may do anything, and waits as long as it
// takes.
struct Caller {
  std::function<absl::Status()> check_waiting;
  // Of the names that it may use.
  std::string prefix;
  std::function<absl::Status(size_t)> reserve;

  // Asked now and then by a call that waits, which gives up if it fails.
  absl::Status CheckWaiting() const {
    return check_waiting ? check_waiting() : absl::OkStatus();
  }
  // Asked before a call takes memory that depends on the request. The bytes
  // count against the server's budget until the call ends.
  absl::Status Reserve(size_t bytes) const {
    return reserve ? reserve(bytes) : absl::OkStatus();
  }
};

// Receives a stream's next item. False ends the stream.
template <typename Item>
using Sink = std::function<bool(const Item&)>;

// Gives an upload's next piece, which is valid until it is called again. Empty
// at the end.
using PieceSource = std::function<absl::StatusOr<absl::string_view>()>;
// All of `content`, as one piece.
PieceSource PiecesOf(absl::string_view content);

// The calls of service.proto, which documents them. Client sends them to a
// server and Service answers them in this process, so a worker or a command
// runs the same way on either. Thread-safe.
class Api {
 public:
  virtual ~Api() = default;

  // NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define BEZMAP_DECLARE_CALL(Method, Response)                                 \
  virtual absl::StatusOr<Response> Method(const v1::Method##Request& request, \
                                          const Caller& caller) = 0;
#define BEZMAP_DECLARE_STREAMED_CALL(Method, Item)                \
  virtual absl::Status Method(const v1::Method##Request& request, \
                              const Caller& caller,               \
                              const Sink<Item>& sink) = 0;
  // NOLINTEND(bugprone-macro-parentheses)
  BEZMAP_FOR_EACH_UNARY_CALL(BEZMAP_DECLARE_CALL)
  BEZMAP_FOR_EACH_STREAMED_CALL(BEZMAP_DECLARE_STREAMED_CALL)
#undef BEZMAP_DECLARE_CALL
#undef BEZMAP_DECLARE_STREAMED_CALL

  virtual absl::StatusOr<v1::UploadDataResponse> UploadData(
      absl::string_view content, const Caller& caller) = 0;
  virtual absl::StatusOr<v1::Session> ImportMap(const std::string& name,
                                                absl::string_view content,
                                                const Caller& caller) = 0;

  absl::StatusOr<v1::Session> FindSession(const std::string& name);
};

// A sink that gathers a download in `content`.
Sink<v1::Chunk> AppendTo(std::string& content);

// Goes through all the pages of ListSessions.
absl::Status ForEachSession(Api& api, const Caller& caller,
                            absl::FunctionRef<void(const v1::Session&)> visit);

// How many items a page has for a request's page_size.
absl::StatusOr<int> PageSize(int requested);

// Whether the host of HOST:PORT, or a bare host, can only be this machine.
bool IsLoopback(const std::string& address);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_API_H_
