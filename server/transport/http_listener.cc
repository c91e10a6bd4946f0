#include <gnutls/gnutls.h>
#include <gnutls/x509.h>
#include <microhttpd.h>
#include <poll.h>

#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "core/base/catching.h"
#include "core/base/status.h"
#include "server/transport/acceptor.h"
#include "server/transport/deadlines.h"
#include "server/transport/http_routes.h"
#include "server/transport/listener.h"

namespace bezmap {
namespace {

// Each connection takes a thread. Past this, or a third of the descriptors, the
// one that has been waited for longest makes room.
constexpr int kMaxConnections = 1000;
// Fewer than for gRPC, so that health can be asked when that port is full.
constexpr int kSpareDescriptors = 96;
// For a connection's first headers, and for the next after an answer.
constexpr Deadlines::Seconds kGrace{10};
constexpr Deadlines::Seconds kIdle{120};

// Beyond the grace, for a body or an answer: 32 KiB a second.
Deadlines::Seconds TimeToMove(size_t bytes) {
  return Deadlines::Seconds(static_cast<double>(bytes) / 0x1p15);
}

struct Exchange {
  explicit Exchange(Budget& budget) : claim(budget) {}

  Budget::Claim claim;
  HttpRequest request;
  std::string body;
  // The rest of a body that is refused is read and dropped.
  std::optional<HttpResponse> refusal;
  std::string answer;  // While it is sent.
};

int SocketOf(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
      ->connect_fd;
}

// Only a lack of memory leaves one without.
bool IsWatched(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
             ->socket_context != nullptr;
}

Deadlines::Watch& WatchOf(MHD_Connection* connection) {
  return *static_cast<Deadlines::Watch*>(
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
          ->socket_context);
}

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

Caller CallerOn(MHD_Connection* connection, Budget::Claim& claim) {
  return {.check_waiting =
              [socket = SocketOf(connection)] {
                pollfd watched{socket, POLLRDHUP, 0};
                return poll(&watched, 1, 0) > 0
                           ? absl::CancelledError("the caller has left")
                           : absl::OkStatus();
              },
          .reserve = [&claim](size_t bytes) { return claim.Grow(bytes); }};
}

MHD_Result Send(MHD_Connection* connection, Exchange& exchange,
                HttpResponse response) {
  exchange.answer = std::move(response.body);
  WatchOf(connection).Allow(kGrace + TimeToMove(exchange.answer.size()));
  MHD_Response* message = MHD_create_response_from_buffer(
      exchange.answer.size(), exchange.answer.data(), MHD_RESPMEM_PERSISTENT);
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
               ServerTls tls, std::string page)
      : service_(service),
        gate_(gate),
        endpoint_(std::move(endpoint)),
        tls_(std::move(tls)),
        page_(std::move(page)) {}

  ~HttpListener() override {
    acceptor_.reset();
    if (daemon_ != nullptr) MHD_stop_daemon(daemon_);
  }

  absl::Status Start() {
    BEZMAP_ASSIGN_OR_RETURN(acceptor_, At(Acceptor::Bind(endpoint_), "HTTP"));
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION |
                     MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     MHD_USE_NO_LISTEN_SOCKET;
    // Its own limit must be out of reach: version 0.9.75 deadlocks there.
    std::vector<MHD_OptionItem> options = {
        {MHD_OPTION_CONNECTION_LIMIT, RaiseDescriptorLimit(), nullptr}};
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
    daemon_ = MHD_start_daemon(
        flags, 0, nullptr, nullptr, Receive, this, MHD_OPTION_ARRAY,
        options.data(), MHD_OPTION_NOTIFY_COMPLETED, Finish, nullptr,
        MHD_OPTION_NOTIFY_CONNECTION, Track, this, MHD_OPTION_END);
    if (daemon_ == nullptr)
      return NotReady("cannot serve HTTP with this certificate and key");
    acceptor_->Start(gate_.health(), {"HTTP", kSpareDescriptors,
                                      [this](int socket) { Take(socket); },
                                      [this] { deadlines_.Enforce(most_); }});
    return absl::OkStatus();
  }

  Endpoint endpoint() const override { return endpoint_; }

 private:
  void Take(int socket) const {
    // Nothing here asks for the peer's address.
    const sockaddr unknown{};
    MHD_add_connection(daemon_, socket, &unknown, sizeof unknown);
  }

  // A connection's socket is closed only after it is told of here.
  static void Track(void* context, MHD_Connection* connection, void** state,
                    MHD_ConnectionNotificationCode event) {
    auto& self = *static_cast<HttpListener*>(context);
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
      delete static_cast<Deadlines::Watch*>(std::exchange(*state, nullptr));
      return;
    }
    Catching([&] {
      auto* watch = new Deadlines::Watch(
          self.deadlines_,
          [socket = SocketOf(connection)] { shutdown(socket, SHUT_RDWR); });
      *state = watch;
      watch->Allow(kGrace);
      self.deadlines_.Enforce(self.most_);
      return absl::OkStatus();
    }).IgnoreError();
  }

  // Called for the headers, for each part of the body, and once more.
  static MHD_Result Receive(void* context, MHD_Connection* connection,
                            const char* path, const char* method,
                            const char* /*version*/, const char* data,
                            size_t* size, void** state) {
    const auto& self = *static_cast<const HttpListener*>(context);
    if (!IsWatched(connection)) return MHD_NO;
    return Catching([&]() -> absl::StatusOr<MHD_Result> {
             if (*state == nullptr)
               return self.Begin(connection, path, method, state);
             auto& exchange = *static_cast<Exchange*>(*state);
             if (*size == 0) return self.Answer(connection, exchange);
             if (!exchange.refusal)
               WatchOf(connection).Extend(TimeToMove(*size));
             MakeRoom(exchange, exchange.body.size() + *size);
             if (!exchange.refusal) exchange.body.append(data, *size);
             *size = 0;
             return MHD_YES;
           })
        .value_or(MHD_NO);
  }

  static void Finish(void* /*context*/, MHD_Connection* connection,
                     void** state, MHD_RequestTerminationCode /*why*/) {
    delete static_cast<Exchange*>(std::exchange(*state, nullptr));
    if (IsWatched(connection)) WatchOf(connection).Allow(kIdle);
  }

  // Sets the refusal if the body may not grow so large.
  static void MakeRoom(Exchange& exchange, size_t size) {
    const size_t held = exchange.body.capacity();
    if (exchange.refusal || (size <= held && size <= kMaxMessageBytes)) return;
    if (size > kMaxMessageBytes) {
      exchange.refusal = TooLarge();
    } else if (const absl::Status status =
                   exchange.claim.Grow(std::max(size - held, held));
               !status.ok()) {
      exchange.refusal = ErrorResponse(status);
    } else {
      exchange.body.reserve(size);
    }
  }

  MHD_Result Begin(MHD_Connection* connection, const char* path,
                   const char* method, void** state) const {
    auto* exchange = new Exchange(gate_.budget());
    *state = exchange;
    exchange->request = {method,
                         path,
                         HeaderOf(connection, "Host"),
                         HeaderOf(connection, "Origin"),
                         HeaderOf(connection, "Content-Type"),
                         HeaderOf(connection, "Authorization"),
                         tls_.client_ca.empty() || IsCertified(connection),
                         !tls_.certificate.empty(),
                         CallerOn(connection, exchange->claim)};
    if (std::optional<HttpResponse> early =
            AnswerFromHeaders(gate_, page_, exchange->request))
      return Send(connection, *exchange, *std::move(early));
    if (uint64_t length = 0;
        absl::SimpleAtoi(HeaderOf(connection, "Content-Length"), &length))
      MakeRoom(*exchange, length);
    if (exchange->refusal &&
        exchange->refusal->code == MHD_HTTP_CONTENT_TOO_LARGE)
      return Send(connection, *exchange, *exchange->refusal);
    WatchOf(connection).Allow(kGrace);
    return MHD_YES;
  }

  MHD_Result Answer(MHD_Connection* connection, Exchange& exchange) const {
    WatchOf(connection).Suspend();
    return Send(connection, exchange,
                exchange.refusal ? *exchange.refusal
                                 : Route(service_, gate_, exchange.request,
                                         std::exchange(exchange.body, {})));
  }

  Service& service_;
  const Gate& gate_;
  Endpoint endpoint_;
  ServerTls tls_;
  const std::string page_;
  const int most_ = std::min(kMaxConnections, RaiseDescriptorLimit() / 3);
  Deadlines deadlines_;
  MHD_Daemon* daemon_ = nullptr;
  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> ListenHttp(Service& service,
                                                     const Gate& gate,
                                                     Endpoint endpoint,
                                                     const ServerTls& tls,
                                                     std::string page) {
  auto listener = std::make_unique<HttpListener>(
      service, gate, std::move(endpoint), tls, std::move(page));
  BEZMAP_RETURN_IF_ERROR(listener->Start());
  return listener;
}

}  // namespace bezmap
