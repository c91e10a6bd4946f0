#include "absl/strings/match.h"
#include "cli/command.h"
#include "cli/daemon.h"
#include "cli/source.h"
#include "core/base/status.h"
#include "server/grpc_server.h"
#include "server/service.h"
#include "server/sqlite_store.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

class Serve final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return {
        {"--listen", &address_,
         "HOST:PORT; off loopback it needs BEZMAP_TOKEN"},
        {"--store", &store_, "The SQLite file that keeps the sessions"},
        {"--lease-seconds", &lease_seconds_,
         "How long a silent worker keeps its tasks"},
    };
  }

  absl::Status Run() override {
    if (!(lease_seconds_ >= 0.1 && lease_seconds_ <= 86400)) {
      return Invalid("--lease-seconds is ", lease_seconds_,
                     " but must be 0.1 to 86400");
    }
    // The address is not repeated, since it may hold a password.
    if (absl::StrContains(store_, "://"))
      return Invalid("--store must be a file");
    const GrpcServer::Options options{address_, Token()};
    BEZMAP_RETURN_IF_ERROR(GrpcServer::Check(options));
    HoldStopSignals();
    StartLogging();
    BEZMAP_ASSIGN_OR_RETURN(std::unique_ptr<Store> store,
                            OpenSqliteStore(store_));
    Service service(std::move(store),
                    {std::chrono::duration_cast<Clock::duration>(
                        std::chrono::duration<double>(lease_seconds_))});
    BEZMAP_RETURN_IF_ERROR(At(service.Resume(), store_));
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<GrpcServer> server,
                            GrpcServer::Start(service, options));
    spdlog::info("listening on {}", server->address());
    AwaitStopSignal([] { return false; });
    service.Stop();
    return absl::OkStatus();
  }

 private:
  std::string address_ = kDefaultAddress;
  std::string store_ = "bezmap.db";
  double lease_seconds_ =
      std::chrono::duration<double>(LeaseOptions().duration).count();
};

}  // namespace

std::unique_ptr<Command> MakeServe() { return std::make_unique<Serve>(); }

}  // namespace bezmap
