#include "cli/command.h"
#include "cli/session_handle.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

class Health final : public Command {
 public:
  std::vector<Flag> Flags() override { return remote_.ServerOnly({}); }

  absl::Status Run() override {
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<Api> api, remote_.Connect());
    v1::ListSessionsRequest request;
    request.set_page_size(1);
    const absl::Status status = api->ListSessions(request, {}).status();
    // A refusal is an answer too.
    return absl::IsUnauthenticated(status) ? absl::OkStatus() : status;
  }

 private:
  RemoteFlags remote_;
};

}  // namespace

std::unique_ptr<Command> MakeHealth() { return std::make_unique<Health>(); }

}  // namespace bezmap
