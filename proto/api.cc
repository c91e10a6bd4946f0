#include "proto/api.h"

#include <arpa/inet.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

// As service.proto promises.
constexpr int kDefaultPageSize = 100;
constexpr int kMaxPageSize = 1000;

}  // namespace

absl::StatusOr<v1::Session> Api::FindSession(const std::string& name) {
  v1::GetSessionRequest request;
  request.set_name(name);
  return GetSession(request, {});
}

PieceSource PiecesOf(absl::string_view content) {
  return [content]() mutable { return std::exchange(content, {}); };
}

Sink<v1::Chunk> AppendTo(std::string& content) {
  return [&content](const v1::Chunk& chunk) {
    content += chunk.content();
    return true;
  };
}

absl::Status ForEachSession(Api& api, const Caller& caller,
                            absl::FunctionRef<void(const v1::Session&)> visit) {
  v1::ListSessionsRequest request;
  request.set_page_size(kMaxPageSize);
  for (bool more = true; more; more = !request.page_token().empty()) {
    BEZMAP_ASSIGN_OR_RETURN(const v1::ListSessionsResponse page,
                            api.ListSessions(request, caller));
    for (const v1::Session& session : page.sessions()) visit(session);
    request.set_page_token(page.next_page_token());
  }
  return absl::OkStatus();
}

absl::StatusOr<int> PageSize(int requested) {
  if (requested < 0) return Invalid("page_size is negative");
  return requested == 0 ? kDefaultPageSize : std::min(requested, kMaxPageSize);
}

bool IsLoopback(const std::string& address) {
  const size_t end = address.find_last_not_of("0123456789");
  const std::string host = end != std::string::npos && address[end] == ':'
                               ? address.substr(0, end)
                               : address;
  in_addr parsed{};
  return absl::EqualsIgnoreCase(host, "localhost") || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &parsed) == 1 &&
          ntohl(parsed.s_addr) >> 24U == IN_LOOPBACKNET);
}

}  // namespace bezmap
