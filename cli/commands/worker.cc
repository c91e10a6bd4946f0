#include "client/worker.h"

#include <unistd.h>

#include <cerrno>
#include <future>

#include "cli/command.h"
#include "cli/daemon.h"
#include "cli/session_handle.h"
#include "client/client.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

class Worker final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Required(
        Flag::Need::kOptional,
        {{"--data", &data_,
          "Read the training data from this file, not the server"},
         {"--threads", &options_.threads, "How many threads to solve on"},
         {"--until-finished", &options_.until_finished,
          "Exit once --session has finished"},
         {"--log-json", &log_json_, "Log JSON lines"}});
  }

  absl::Status Run() override {
    options_.session = remote_.session;
    if (options_.until_finished && options_.session.empty()) {
      return Invalid("--until-finished needs --session");
    }
    if (!data_.empty() && access(data_.c_str(), R_OK) != 0) {
      return absl::ErrnoToStatus(errno, "cannot read " + data_);
    }
    HoldStopSignals();
    BEZMAP_RETURN_IF_ERROR(StartThreadPool(options_.threads));
    StartLogging(log_json_);
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<Api> api, remote_.Connect());
    return RunUntilSignal([&](const std::stop_token& stop) {
      return RunWorker(*api, options_, SolverFromData(*api, data_), stop);
    });
  }

 private:
  RemoteFlags remote_;
  WorkerOptions options_;
  std::string data_;
  bool log_json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeWorker() { return std::make_unique<Worker>(); }

}  // namespace bezmap
