#ifndef BEZMAP_SERVER_TRANSPORT_HTTP_ROUTES_H_
#define BEZMAP_SERVER_TRANSPORT_HTTP_ROUTES_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "server/calls/service.h"
#include "server/transport/gate.h"

namespace bezmap {

struct HttpRequest {
  std::string method;
  std::string path;
  // These are headers.
  std::string host;
  std::string origin;
  std::string content_type;
  std::string authorization;
  // False if a client certificate is required, and none was verified.
  bool certified = true;
  bool encrypted = false;
  Caller caller;
};

struct HttpResponse {
  unsigned code = 200;
  std::string content_type;
  std::string body;
};

// The answer to a request that its headers decide, so that the body of one that
// is refused need not be read.
std::optional<HttpResponse> AnswerFromHeaders(const Gate& gate,
                                              const std::string& page,
                                              const HttpRequest& request);

// Answers a request that has passed that.
HttpResponse Route(Service& service, const Gate& gate,
                   const HttpRequest& request, const std::string& body);

// The status as a google.rpc.Status, under the HTTP code that goes with it.
HttpResponse ErrorResponse(const absl::Status& status);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_TRANSPORT_HTTP_ROUTES_H_
