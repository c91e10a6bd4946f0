#include "cli/command.h"
#include "cli/session_handle.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

class Delete final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Required(
        kRequired,
        {{"--sample", &sample_, "Delete only the sample with this id"}});
  }

  absl::Status Run() override {
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<SessionHandle> handle,
                            SessionHandle::Open(remote_));
    if (sample_.empty()) {
      v1::DeleteSessionRequest request;
      request.set_name(remote_.session);
      return handle->api().DeleteSession(request, {}).status();
    }
    v1::DeleteSampleRequest request;
    request.set_session(remote_.session);
    request.set_id(sample_);
    return handle->api().DeleteSample(request, {}).status();
  }

 private:
  RemoteFlags remote_;
  std::string sample_;
};

}  // namespace

std::unique_ptr<Command> MakeDelete() { return std::make_unique<Delete>(); }

}  // namespace bezmap
