#include <algorithm>
#include <fstream>
#include <future>
#include <iterator>

#include "absl/strings/match.h"
#include "cli/command.h"
#include "cli/daemon.h"
#include "cli/session_handle.h"
#include "client/worker.h"
#include "core/base/quotas.h"
#include "core/base/status.h"
#include "io/files.h"
#include "server/transport/listener.h"
#include "server/transport/local_health.h"
#include "server/transport/page.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

absl::StatusOr<std::vector<Grant>> ReadGrants() {
  std::vector<Grant> grants;
  BEZMAP_ASSIGN_OR_RETURN(const std::string tokens,
                          ReadSecret("BEZMAP_TOKENS"));
  if (!tokens.empty()) {
    BEZMAP_ASSIGN_OR_RETURN(grants, At(ParseGrants(tokens), "BEZMAP_TOKENS"));
    // BEZMAP_TOKEN may well be set for the commands, and must not add an admin.
    return grants;
  }
  BEZMAP_ASSIGN_OR_RETURN(const std::string token, ReadSecret("BEZMAP_TOKEN"));
  if (!token.empty()) grants.push_back(AdminGrant(token));
  return grants;
}

absl::StatusOr<Millis> ToMillis(double seconds, const char* flag) {
  if (seconds >= 0.1 && seconds <= 86400)
    return static_cast<Millis>(seconds * 1000);
  return Invalid(flag, " is ", seconds, " but must be 0.1 to 86400");
}

class Serve final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return {
        {"--listen", &address_,
         "HOST:PORT for gRPC; off loopback it needs tokens or client "
         "certificates"},
        {"--http", &http_,
         "HOST:PORT for the page, JSON and metrics, or off (default: the next "
         "port)"},
        StoreFlag(store_),
        {"--workers", &workers_,
         "Also solve built-in problems here, on this many threads"},
        {"--tls-cert", &tls_.certificate,
         "Speak TLS on every port, with this PEM certificate"},
        {"--tls-key", &tls_.key, "Its private key"},
        {"--tls-client-ca", &tls_.client_ca,
         "Admit only clients with a certificate from this authority"},
        {"--lease-seconds", &lease_seconds_,
         "How long a silent worker keeps its tasks"},
        {"--idle-seconds", &idle_seconds_,
         "How long an unused session stays in memory"},
        {"--memory", &mebibytes_,
         "The MiB that the server has, of which calls may hold half (default: "
         "its container's or machine's)"},
        {"--log-json", &log_json_, "Log JSON lines"},
    };
  }

  absl::Status Run() override {
    ServiceOptions options{.is_server = true};
    BEZMAP_ASSIGN_OR_RETURN(options.lease,
                            ToMillis(lease_seconds_, "--lease-seconds"));
    BEZMAP_ASSIGN_OR_RETURN(options.idle,
                            ToMillis(idle_seconds_, "--idle-seconds"));
    BEZMAP_ASSIGN_OR_RETURN(grants_, ReadGrants());
    BEZMAP_RETURN_IF_ERROR(ReadCertificates());
    BEZMAP_ASSIGN_OR_RETURN(const Endpoint grpc_port, Guarded(address_));
    std::optional<Endpoint> http_port = Endpoint{
        grpc_port.host, grpc_port.port == 0 ? 0 : (grpc_port.port + 1) % 65536};
    if (absl::EqualsIgnoreCase(http_, "off")) {
      http_port.reset();
    } else if (!http_.empty()) {
      BEZMAP_ASSIGN_OR_RETURN(http_port, Guarded(http_));
    }
    BEZMAP_ASSIGN_OR_RETURN(const size_t memory, Memory());
    HoldStopSignals();
    // Before a fit could, at its low priority.
    BEZMAP_RETURN_IF_ERROR(StartThreadPool(CoreCount()));
    StartLogging(log_json_);
    BEZMAP_ASSIGN_OR_RETURN(std::unique_ptr<Store> store, OpenStore(store_));
    Service service(std::move(store), options);
    const Gate gate(grants_, service.metrics(), memory);
    BEZMAP_ASSIGN_OR_RETURN(const auto grpc,
                            ListenGrpc(service, gate, grpc_port, tls_));
    BEZMAP_ASSIGN_OR_RETURN(
        const auto http, StartHttp(service, gate, http_port, grpc->endpoint()));
    const auto local = OfferLocalHealth(gate.health(), grpc->endpoint().port);
    if (!local.ok()) spdlog::warn("{}", std::string(local.status().message()));
    if (!IsLoopback(address_) && tls_.certificate.empty())
      spdlog::warn("traffic is not encrypted; see --tls-cert");
    spdlog::info("listening on {}", grpc->endpoint().Text());
    absl::Status status = RunUntilSignal([&](const std::stop_token& stop) {
      if (workers_ != 0)
        return RunWorker(service, {.threads = workers_},
                         SolverFromData(service), stop);
      std::promise<void> stopped;
      const std::stop_callback wake(stop, [&] { stopped.set_value(); });
      stopped.get_future().wait();
      return absl::OkStatus();
    });
    service.Stop();
    return status;
  }

 private:
  absl::StatusOr<size_t> Memory() const {
    constexpr int kLeast = 64;
    if (mebibytes_.value_or(kLeast) < kLeast)
      return Invalid("--memory is in MiB, and must be at least ", kLeast);
    if (mebibytes_) return static_cast<size_t>(*mebibytes_) << 20U;
    std::ifstream groups("/proc/self/cgroup");
    return MemoryQuota(groups, "/sys/fs/cgroup");
  }

  absl::Status ReadCertificates() {
    if (tls_.certificate.empty() != tls_.key.empty() ||
        (tls_.key.empty() && !tls_.client_ca.empty())) {
      return Invalid("TLS needs both --tls-cert and --tls-key");
    }
    for (std::string* file : {&tls_.certificate, &tls_.key, &tls_.client_ca}) {
      BEZMAP_ASSIGN_OR_RETURN(*file, ReadPem(*file));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Endpoint> Guarded(const std::string& address) const {
    BEZMAP_ASSIGN_OR_RETURN(Endpoint endpoint, Endpoint::Parse(address));
    if (IsLoopback(endpoint.host) || !grants_.empty() ||
        !tls_.client_ca.empty())
      return endpoint;
    return Invalid("other machines could reach ", address,
                   "; set BEZMAP_TOKEN, or listen on 127.0.0.1");
  }

  // Null if there is to be none. A port that nobody asked for may be taken.
  absl::StatusOr<std::unique_ptr<Listener>> StartHttp(
      Service& service, const Gate& gate, const std::optional<Endpoint>& port,
      const Endpoint& grpc) const {
    if (!port) return nullptr;
    absl::StatusOr<std::unique_ptr<Listener>> http =
        ListenHttp(service, gate, *port, tls_,
                   LivePage(grpc.Text(), !tls_.certificate.empty()));
    if (http.ok()) {
      spdlog::info("the page is at {}://{}/",
                   tls_.certificate.empty() ? "http" : "https",
                   (*http)->endpoint().Text());
    } else if (http_.empty()) {
      spdlog::warn("{}; give --http", std::string(http.status().message()));
      return nullptr;
    }
    return http;
  }

  std::string address_ = kDefaultAddress;
  std::string http_;
  std::string store_;
  int workers_ = 0;
  std::optional<int> mebibytes_;
  ServerTls tls_;  // Paths, and then what is in them.
  double lease_seconds_ = static_cast<double>(ServiceOptions().lease) / 1000;
  double idle_seconds_ = static_cast<double>(ServiceOptions().idle) / 1000;
  bool log_json_ = false;
  std::vector<Grant> grants_;
};

}  // namespace

std::unique_ptr<Command> MakeServe() { return std::make_unique<Serve>(); }

}  // namespace bezmap
