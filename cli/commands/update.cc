#include <iostream>

#include "cli/command.h"
#include "cli/output/print.h"
#include "cli/session_handle.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

class Update final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Required(
        kRequired,
        {{"--pause", &pause_, "Stop handing out its tasks; queries go on"},
         {"--resume", &resume_, "Hand them out again"},
         {"--tolerance", &tolerance_, "Refine it to this lower tolerance"},
         {"--max-samples", &max_samples_, "Raise its budget to this"}});
  }

  absl::Status Run() override {
    if (pause_ && resume_) return Invalid("give --pause or --resume, not both");
    if (!pause_ && !resume_ && !tolerance_ && !max_samples_) {
      return Invalid("give --pause, --resume, --tolerance or --max-samples");
    }
    v1::UpdateSessionRequest request;
    request.set_name(remote_.session);
    if (pause_ || resume_) request.set_paused(pause_);
    if (tolerance_) request.set_tolerance(*tolerance_);
    if (max_samples_) request.set_max_samples(*max_samples_);
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<Api> api, remote_.Connect());
    BEZMAP_ASSIGN_OR_RETURN(const v1::Session session,
                            api->UpdateSession(request, {}));
    std::cout << DescribeProgress(session) << '\n';
    return absl::OkStatus();
  }

 private:
  RemoteFlags remote_;
  bool pause_ = false;
  bool resume_ = false;
  std::optional<double> tolerance_;
  std::optional<int> max_samples_;
};

}  // namespace

std::unique_ptr<Command> MakeUpdate() { return std::make_unique<Update>(); }

}  // namespace bezmap
