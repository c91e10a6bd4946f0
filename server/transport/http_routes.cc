#include "server/transport/http_routes.h"

#include <array>

#include "absl/strings/match.h"
#include "core/base/status.h"
#include "nlohmann/json.hpp"
#include "server/transport/json.h"
#include "server/transport/request_reader.h"

namespace bezmap {
namespace {

constexpr absl::string_view kApiPath = "/v1/";
// A message may quote the request, which may be huge.
constexpr size_t kMaxErrorBytes = 2000;
constexpr const char* kJson = "application/json";

template <typename Request, typename Call>
absl::StatusOr<std::string> CallWithJson(const std::string& body,
                                         const Caller& caller, Call call) {
  // A number's text is up to three times its bytes, and is held twice.
  constexpr size_t kTextPerByte = 6;
  Request request;
  if (!body.empty()) BEZMAP_RETURN_IF_ERROR(ReadJson(body, request, caller));
  BEZMAP_ASSIGN_OR_RETURN(auto response, call(request));
  BEZMAP_RETURN_IF_ERROR(
      caller.Reserve(kTextPerByte * response.ByteSizeLong()));
  return ToJson(std::move(response));
}

absl::StatusOr<std::string> Call(Service& service, const std::string& method,
                                 const std::string& body,
                                 const Caller& caller) {
#define BEZMAP_ROUTE_CALL(Method, Response)                                    \
  if (method == #Method) {                                                     \
    return CallWithJson<v1::Method##Request>(                                  \
        body, caller,                                                          \
        [&](const auto& request) { return service.Method(request, caller); }); \
  }
  BEZMAP_FOR_EACH_UNARY_CALL(BEZMAP_ROUTE_CALL)
#undef BEZMAP_ROUTE_CALL
  return service.metrics().Scrape(service, caller);
}

// The call that a request is for; empty if there is none.
std::string MethodOf(const HttpRequest& request) {
  if (request.method == "GET" && request.path == "/metrics") return "Metrics";
#define BEZMAP_NAME_CALL(Method, Response)             \
  if (request.method == "POST" &&                      \
      request.path == absl::StrCat(kApiPath, #Method)) \
    return #Method;
  BEZMAP_FOR_EACH_UNARY_CALL(BEZMAP_NAME_CALL)
#undef BEZMAP_NAME_CALL
  return "";
}

absl::Status CheckOrigin(const Gate& gate, const HttpRequest& request) {
  if (!request.certified)
    return absl::UnauthenticatedError("a client certificate is required");
  // Another site can point its own name at this machine, and so be of its
  // origin.
  if (!gate.has_tokens() && !request.encrypted && !IsLoopback(request.host)) {
    return absl::PermissionDeniedError(
        "a server without tokens answers only to localhost or a loopback "
        "address");
  }
  // With tokens, another site has none to send, and a proxy may change the
  // host.
  if (!gate.has_tokens() && !request.origin.empty() &&
      request.origin != absl::StrCat(request.encrypted ? "https://" : "http://",
                                     request.host)) {
    return absl::PermissionDeniedError(
        "pages on other sites may not call this server");
  }
  return absl::OkStatus();
}

}  // namespace

HttpResponse ErrorResponse(const absl::Status& status) {
  // By status code, as in google/rpc/code.proto.
  constexpr std::array<unsigned, 17> kCodes = {200, 499, 500, 400, 504, 404,
                                               409, 403, 429, 400, 409, 400,
                                               501, 500, 503, 500, 401};
  const nlohmann::json json = {
      {"code", status.raw_code()},
      {"message", std::string(status.message().substr(0, kMaxErrorBytes))}};
  return {kCodes[static_cast<size_t>(status.code())], kJson,
          json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

std::optional<HttpResponse> AnswerFromHeaders(const Gate& gate,
                                              const std::string& page,
                                              const HttpRequest& request) {
  const bool reads = request.method == "GET" || request.method == "HEAD";
  if (reads && request.path == "/healthz") {
    const absl::Status health = gate.health().Check();
    return health.ok() ? HttpResponse{200, "text/plain", "ok\n"}
                       : ErrorResponse(health);
  }
  if (const absl::Status status = CheckOrigin(gate, request); !status.ok())
    return ErrorResponse(status);
  if (reads && request.path == "/")
    return HttpResponse{200, "text/html; charset=utf-8", page};
  const std::string method = MethodOf(request);
  if (method.empty())
    return ErrorResponse(
        NotFound("there is no such page; calls are POST /v1/METHOD"));
  if (const absl::Status status = gate.Check(method, request.authorization);
      !status.ok())
    return ErrorResponse(status);
  // A browser lets other sites send other types without asking first.
  if (!reads && !absl::StartsWithIgnoreCase(request.content_type, kJson)) {
    return ErrorResponse(
        Invalid("send the header 'Content-Type: application/json'"));
  }
  return std::nullopt;
}

HttpResponse Route(Service& service, const Gate& gate,
                   const HttpRequest& request, const std::string& body) {
  const std::string method = MethodOf(request);
  HttpResponse response{
      200, method == "Metrics" ? "text/plain; version=0.0.4" : kJson};
  const absl::Status status =
      gate.Pass(method, request.authorization, request.caller,
                [&](const Caller& caller) -> absl::Status {
                  BEZMAP_ASSIGN_OR_RETURN(response.body,
                                          Call(service, method, body, caller));
                  return absl::OkStatus();
                });
  if (!status.ok()) return ErrorResponse(status);
  return response;
}

}  // namespace bezmap
