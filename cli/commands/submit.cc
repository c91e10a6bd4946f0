#include <iostream>

#include "cli/command.h"
#include "cli/output/print.h"
#include "cli/output/summary.h"
#include "cli/pairs.h"
#include "cli/session_handle.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

class Submit final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Required(
        kRequired,
        files_.Flags({{"--data-version", &files_.data_version,
                       "The label of the data that they were solved on"}}));
  }

  absl::Status Run() override {
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<SessionHandle> handle,
                            SessionHandle::Open(remote_));
    BEZMAP_ASSIGN_OR_RETURN(const v1::SubmitSamplesResponse sent,
                            files_.Send(*handle));
    std::cout << "Stored " << sent.stored() << " samples; " << sent.duplicates()
              << " were there already.\n";
    BEZMAP_ASSIGN_OR_RETURN(const v1::Session session,
                            handle->api().FindSession(handle->name()));
    PrintSummary(session);
    return absl::OkStatus();
  }

 private:
  RemoteFlags remote_;
  PairFiles files_;
};

}  // namespace

std::unique_ptr<Command> MakeSubmit() { return std::make_unique<Submit>(); }

}  // namespace bezmap
