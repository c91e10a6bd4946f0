#include "cli/command.h"
#include "cli/session_handle.h"
#include "core/base/status.h"
#include "server/transport/local_health.h"

namespace bezmap {
namespace {

class HealthCommand final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.ServerOnly({{"--local", &local_,
                                "Ask the server on this machine that has "
                                "--server's port, whatever its TLS"}});
  }

  absl::Status Run() override {
    if (!local_) return CheckHealth(remote_.address(), remote_.credentials);
    BEZMAP_ASSIGN_OR_RETURN(const Endpoint endpoint,
                            Endpoint::Parse(remote_.address()));
    return AskLocalHealth(endpoint.port);
  }

 private:
  RemoteFlags remote_;
  bool local_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeHealth() {
  return std::make_unique<HealthCommand>();
}

}  // namespace bezmap
