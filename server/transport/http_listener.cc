#include <gnutls/gnutls.h>
#include <gnutls/x509.h>
#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>

#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "server/transport/http_routes.h"
#include "server/transport/listener.h"

namespace bezmap {
namespace {

// Each connection takes a thread, until it has been idle this long.
constexpr unsigned kMaxConnections = 1000;
constexpr unsigned kIdleSeconds = 120;

struct Exchange {
  HttpRequest request;
  std::string body;
  bool too_large = false;
};

std::string HeaderOf(MHD_Connection* connection, const char* name) {
  const char* value =
      MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
  return value != nullptr ? value : "";
}

bool IsCertified(MHD_Connection* connection) {
  auto* session = static_cast<gnutls_session_t>(
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)
          ->tls_session);
  std::string purpose = GNUTLS_KP_TLS_WWW_CLIENT;
  gnutls_typed_vdata_st wanted{GNUTLS_DT_KEY_PURPOSE_OID,
                               reinterpret_cast<unsigned char*>(purpose.data()),
                               0};
  unsigned faults = 0;
  return gnutls_certificate_verify_peers(session, &wanted, 1, &faults) == 0 &&
         faults == 0;
}

Caller CallerOn(MHD_Connection* connection) {
  return {[socket = MHD_get_connection_info(connection,
                                            MHD_CONNECTION_INFO_CONNECTION_FD)
                        ->connect_fd] {
    pollfd watched{socket, POLLRDHUP, 0};
    return poll(&watched, 1, 0) > 0
               ? absl::CancelledError("the caller has left")
               : absl::OkStatus();
  }};
}

MHD_Result Send(MHD_Connection* connection, HttpResponse response) {
  MHD_Response* message = MHD_create_response_from_buffer(
      response.body.size(), response.body.data(), MHD_RESPMEM_MUST_COPY);
  MHD_add_response_header(message, "Content-Type",
                          response.content_type.c_str());
  MHD_add_response_header(message, "Cache-Control", "no-store");
  MHD_add_response_header(message, "Content-Security-Policy",
                          "frame-ancestors 'none'");
  MHD_add_response_header(message, "Cross-Origin-Resource-Policy",
                          "same-origin");
  MHD_add_response_header(message, "X-Content-Type-Options", "nosniff");
  if (response.code == MHD_HTTP_UNAUTHORIZED)
    MHD_add_response_header(message, "WWW-Authenticate", "Bearer");
  const MHD_Result result =
      MHD_queue_response(connection, response.code, message);
  MHD_destroy_response(message);
  return result;
}

HttpResponse TooLarge() {
  HttpResponse response = ErrorResponse(
      absl::ResourceExhaustedError("a request may be at most 64 MiB"));
  response.code = MHD_HTTP_CONTENT_TOO_LARGE;
  return response;
}

class HttpListener final : public Listener {
 public:
  HttpListener(Service& service, const Gate& gate, Endpoint endpoint,
               ServerTls tls)
      : service_(service),
        gate_(gate),
        endpoint_(std::move(endpoint)),
        tls_(std::move(tls)) {}

  ~HttpListener() override {
    if (daemon_ != nullptr) MHD_stop_daemon(daemon_);
  }

  bool Start() {
    const std::string host(
        absl::StripSuffix(absl::StripPrefix(endpoint_.host, "["), "]"));
    const addrinfo wanted{
        .ai_family = host == "localhost" ? AF_INET : AF_UNSPEC,
        .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(host.c_str(), std::to_string(endpoint_.port).c_str(),
                    &wanted, &found) != 0)
      return false;
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> address(
        found, freeaddrinfo);
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION |
                     MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    if (address->ai_family == AF_INET6) flags |= MHD_USE_DUAL_STACK;
    std::vector<MHD_OptionItem> options = {
        {MHD_OPTION_SOCK_ADDR, 0, address->ai_addr},
        {MHD_OPTION_CONNECTION_LIMIT, kMaxConnections, nullptr},
        {MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds, nullptr}};
    std::string versions = "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1";
    if (!tls_.certificate.empty()) {
      flags |= MHD_USE_TLS;
      options.push_back(
          {MHD_OPTION_HTTPS_MEM_CERT, 0, tls_.certificate.data()});
      options.push_back({MHD_OPTION_HTTPS_MEM_KEY, 0, tls_.key.data()});
      options.push_back({MHD_OPTION_HTTPS_PRIORITIES, 0, versions.data()});
    }
    if (!tls_.client_ca.empty())
      options.push_back({MHD_OPTION_HTTPS_MEM_TRUST, 0, tls_.client_ca.data()});
    options.push_back({MHD_OPTION_END, 0, nullptr});
    daemon_ = MHD_start_daemon(flags, endpoint_.port, nullptr, nullptr, Receive,
                               this, MHD_OPTION_ARRAY, options.data(),
                               MHD_OPTION_NOTIFY_COMPLETED, Finish, nullptr,
                               MHD_OPTION_END);
    if (daemon_ != nullptr)
      endpoint_.port =
          MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port;
    return daemon_ != nullptr;
  }

  Endpoint endpoint() const override { return endpoint_; }

 private:
  // Called for the headers, for each part of the body, and once more.
  static MHD_Result Receive(void* context, MHD_Connection* connection,
                            const char* path, const char* method,
                            const char* /*version*/, const char* data,
                            size_t* size, void** state) try {
    const auto& self = *static_cast<const HttpListener*>(context);
    if (*state == nullptr) return self.Begin(connection, path, method, state);
    auto& exchange = *static_cast<Exchange*>(*state);
    if (*size == 0) {
      return Send(connection, exchange.too_large
                                  ? TooLarge()
                                  : Route(self.service_, self.gate_,
                                          exchange.request, exchange.body));
    }
    exchange.too_large = exchange.too_large || exchange.body.size() + *size >
                                                   size_t{kMaxMessageBytes};
    if (!exchange.too_large) exchange.body.append(data, *size);
    *size = 0;
    return MHD_YES;
  } catch (const std::bad_alloc&) {
    return MHD_NO;
  }

  static void Finish(void* /*context*/, MHD_Connection* /*connection*/,
                     void** state, MHD_RequestTerminationCode /*why*/) {
    delete static_cast<Exchange*>(std::exchange(*state, nullptr));
  }

  MHD_Result Begin(MHD_Connection* connection, const char* path,
                   const char* method, void** state) const {
    HttpRequest request{method,
                        path,
                        HeaderOf(connection, "Host"),
                        HeaderOf(connection, "Origin"),
                        HeaderOf(connection, "Content-Type"),
                        HeaderOf(connection, "Authorization"),
                        tls_.client_ca.empty() || IsCertified(connection),
                        !tls_.certificate.empty(),
                        CallerOn(connection)};
    if (std::optional<HttpResponse> early = AnswerFromHeaders(gate_, request))
      return Send(connection, *std::move(early));
    if (uint64_t length = 0;
        absl::SimpleAtoi(HeaderOf(connection, "Content-Length"), &length) &&
        length > kMaxMessageBytes) {
      return Send(connection, TooLarge());
    }
    *state = new Exchange{std::move(request)};
    return MHD_YES;
  }

  Service& service_;
  const Gate& gate_;
  Endpoint endpoint_;
  ServerTls tls_;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> ListenHttp(Service& service,
                                                     const Gate& gate,
                                                     Endpoint endpoint,
                                                     const ServerTls& tls) {
  auto listener =
      std::make_unique<HttpListener>(service, gate, std::move(endpoint), tls);
  if (listener->Start()) return listener;
  return NotReady("cannot listen for HTTP on ", listener->endpoint().Text(),
                  "; it is in use, or is not an address of this machine");
}

}  // namespace bezmap
