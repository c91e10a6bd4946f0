// The C interface of the library that the Python package loads.

#include <chrono>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "client/map_source.h"
#include "core/base/parallel.h"
#include "core/base/status.h"
#include "embedded/host.h"
#include "embedded/tuning.h"
#include "proto/fields.h"
#include "server/transport/page.h"
#include "spdlog/details/null_mutex.h"
#include "spdlog/sinks/base_sink.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

// The messages of a response, or the text of a failure.
using Parts = std::vector<std::string>;

thread_local std::vector<std::string>* notices = nullptr;

// Keeps what is logged while a thread listens, and nothing else.
class NoticeSink final
    : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    if (notices != nullptr)
      notices->emplace_back(message.payload.begin(), message.payload.end());
  }
  void flush_() override {}
};

template <typename Request>
absl::StatusOr<Request> Parse(absl::string_view bytes) {
  Request request;
  if (request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    return request;
  return Invalid("the request is damaged, or larger than 2 GB");
}

absl::Status Tune(absl::string_view bytes, Parts& parts) {
  BEZMAP_ASSIGN_OR_RETURN(const auto request, Parse<v1::TuneRequest>(bytes));
  std::vector<std::string> said;
  notices = &said;
  const absl::Cleanup stop_listening = [] { notices = nullptr; };
  absl::StatusOr<TuningRequest> prepared = PrepareTuning(request);
  // A column that is not found is the request's fault, and no missing session.
  if (absl::IsNotFound(prepared.status()))
    return Invalid(prepared.status().message());
  BEZMAP_RETURN_IF_ERROR(prepared.status());
  v1::TuneResponse response;
  Assign(said, response.mutable_notices());
  BEZMAP_ASSIGN_OR_RETURN(
      *response.mutable_session(),
      request.remote() ? prepared->creation.session() : HostSession(*prepared));
  parts = {response.SerializeAsString()};
  parts.push_back(std::move(prepared->upload));
  return absl::OkStatus();
}

// Of the map file in an ImportMapRequest, whose name is the title.
absl::Status Report(absl::string_view bytes, Parts& parts) {
  BEZMAP_ASSIGN_OR_RETURN(const auto request,
                          Parse<v1::ImportMapRequest>(bytes));
  Service service(MakeMemoryStore());
  BEZMAP_RETURN_IF_ERROR(
      service.ImportMap("map", request.content(), {}).status());
  BEZMAP_ASSIGN_OR_RETURN(parts.emplace_back(),
                          MakeReport(service, "map", request.name()));
  return absl::OkStatus();
}

absl::Status Call(const std::string& method, absl::string_view bytes,
                  const Caller& caller, Parts& parts) {
  if (method == "Tune") return Tune(bytes, parts);
  if (method == "LoadMap") {
    BEZMAP_ASSIGN_OR_RETURN(parts.emplace_back(), LoadMap(std::string(bytes)));
    return absl::OkStatus();
  }
  if (int threads = 0; method == "SetThreads")
    return absl::SimpleAtoi(bytes, &threads)
               ? StartThreadPool(threads)
               : Invalid("threads must be a whole number");
  if (method == "MakeReport") return Report(bytes, parts);
  const std::shared_ptr<Service> service = HostedService();
  const auto keep = [&](const google::protobuf::Message& message) {
    parts.push_back(message.SerializeAsString());
    return true;
  };
  const auto answer = [&](const auto& response) {
    if (response.ok()) keep(*response);
    return response.status();
  };
  if (method == "ImportMap") {
    BEZMAP_ASSIGN_OR_RETURN(const auto request,
                            Parse<v1::ImportMapRequest>(bytes));
    return answer(
        service->ImportMap(request.name(), request.content(), caller));
  }
#define BEZMAP_ROUTE_CALL(Method, Response)                     \
  if (method == #Method) {                                      \
    BEZMAP_ASSIGN_OR_RETURN(const auto request,                 \
                            Parse<v1::Method##Request>(bytes)); \
    return answer(service->Method(request, caller));            \
  }
#define BEZMAP_ROUTE_STREAMED_CALL(Method, Item)                \
  if (method == #Method) {                                      \
    BEZMAP_ASSIGN_OR_RETURN(const auto request,                 \
                            Parse<v1::Method##Request>(bytes)); \
    return service->Method(request, caller, keep);              \
  }
  BEZMAP_FOR_EACH_UNARY_CALL(BEZMAP_ROUTE_CALL)
  BEZMAP_FOR_EACH_STREAMED_CALL(BEZMAP_ROUTE_STREAMED_CALL)
#undef BEZMAP_ROUTE_CALL
#undef BEZMAP_ROUTE_STREAMED_CALL
  return absl::UnimplementedError("there is no call " + method);
}

absl::Status CallWithin(double seconds, const std::string& method,
                        absl::string_view bytes, Parts& parts) {
  static std::once_flag once;
  std::call_once(once, [] {
    spdlog::set_default_logger(std::make_shared<spdlog::logger>(
        "bezmap", std::make_shared<NoticeSink>()));
    spdlog::set_level(spdlog::level::warn);
  });
  const auto start = std::chrono::steady_clock::now();
  const Caller caller{[&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                         start)
                       .count() < seconds
               ? absl::OkStatus()
               : absl::DeadlineExceededError("the time is up");
  }};
  try {
    BEZMAP_RETURN_IF_ERROR(Call(method, bytes, caller, parts));
    if (method == "DeleteSession") ForgetDeletedSessions();
    return absl::OkStatus();
  } catch (const std::exception& exception) {
    return absl::InternalError(exception.what());
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
extern "C" {

// Makes a call of service.proto or local.proto, and returns its status code.
// `parts` is set to the response, for the next two.
int bezmap_call(const char* method, const char* request, size_t size,
                double seconds, void** parts, size_t* count) {
  auto result = std::make_unique<Parts>();
  const absl::Status status =
      CallWithin(seconds, method, {request, size}, *result);
  if (!status.ok()) *result = {std::string(status.message())};
  *count = result->size();
  *parts = result.release();
  return status.raw_code();
}

const char* bezmap_part(const void* parts, size_t index, size_t* size) {
  const std::string& part = (*static_cast<const Parts*>(parts))[index];
  *size = part.size();
  return part.data();
}

void bezmap_free(void* parts) { delete static_cast<Parts*>(parts); }

void bezmap_stop() { StopHosting(); }
}
// NOLINTEND(readability-identifier-naming)

}  // namespace bezmap
