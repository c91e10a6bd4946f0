#include <iostream>

#include "cli/command.h"
#include "cli/session_filter.h"
#include "cli/session_handle.h"
#include "core/base/status.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

class Delete final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Required(
        Flag::Need::kOptional,
        filter_.Flags(
            {{"--sample", &sample_, "Delete only the sample with this id"},
             {"--dry-run", &dry_run_, "Only say what would be deleted"}}));
  }

  absl::Status Run() override {
    if (remote_.session.empty() != filter_.given())
      return Invalid("give either --session, or --label or --older-than");
    if (!sample_.empty() && (filter_.given() || dry_run_))
      return Invalid("--sample goes with --session alone");
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<Api> api, remote_.Connect());
    if (sample_.empty()) return DeleteSessions(*api);
    v1::DeleteSampleRequest request;
    request.set_session(remote_.session);
    request.set_id(sample_);
    return api->DeleteSample(request, {}).status();
  }

 private:
  absl::Status DeleteSessions(Api& api) const {
    BEZMAP_ASSIGN_OR_RETURN(const std::vector<v1::Alias> aliases,
                            ListAllAliases(api));
    if (!filter_.given()) return DeleteSession(api, remote_.session, aliases);
    BEZMAP_ASSIGN_OR_RETURN(const std::vector<v1::Session> sessions,
                            filter_.Find(api));
    int kept = 0;
    for (const v1::Session& session : sessions) {
      const absl::Status status =
          DeleteSession(api, Pinned(session.name(), session.uid()), aliases);
      if (!status.ok())
        spdlog::warn("{}: {}", session.name(), std::string(status.message()));
      kept += status.ok() ? 0 : 1;
    }
    return kept == 0
               ? absl::OkStatus()
               : NotReady(kept, " of ", sessions.size(), " sessions are kept");
  }

  absl::Status DeleteSession(Api& api, const std::string& pinned,
                             const std::vector<v1::Alias>& aliases) const {
    v1::DeleteSessionRequest request;
    request.set_name(pinned);
    if (!dry_run_)
      BEZMAP_RETURN_IF_ERROR(api.DeleteSession(request, {}).status());
    const std::string name = SessionName::Parse(pinned).name;
    if (filter_.given() || dry_run_) std::cout << name << '\n';
    for (const v1::Alias& alias : aliases) {
      if (alias.session() == name)
        spdlog::warn("{} would be kept, since the alias '{}' points to it",
                     name, alias.name());
      if (alias.previous() == name)
        spdlog::warn("without {}, the alias '{}' has no way back", name,
                     alias.name());
    }
    return absl::OkStatus();
  }

  SessionFilter filter_;
  bool dry_run_ = false;
  RemoteFlags remote_;
  std::string sample_;
};

}  // namespace

std::unique_ptr<Command> MakeDelete() { return std::make_unique<Delete>(); }

}  // namespace bezmap
