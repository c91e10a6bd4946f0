#include <iostream>

#include "cli/command.h"
#include "cli/session_filter.h"
#include "cli/session_handle.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

void Print(const v1::Alias& alias) {
  std::cout << alias.name() << " -> "
            << (alias.session().empty() ? "(nothing yet)" : alias.session());
  if (!alias.previous().empty())
    std::cout << ", before that " << alias.previous();
  if (!alias.pending().empty())
    std::cout << ", and " << alias.pending() << " once it converges";
  std::cout << '\n';
}

class Alias final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.ServerOnly(
        {{"name", &name_, "The alias; without it, all are listed"},
         {"--session", &remote_.session,
          "Point it to this session, once that has converged"},
         {"--force", &force_,
          "Do not wait for it to converge, or mind that it needs more columns"},
         {"--back", &back_, "Point it to the session that it had before"},
         {"--delete", &delete_, "Delete the alias, and no session"}});
  }

  absl::Status Run() override {
    const int actions =
        (remote_.session.empty() ? 0 : 1) + (back_ ? 1 : 0) + (delete_ ? 1 : 0);
    if (actions > (name_.empty() ? 0 : 1) ||
        (force_ && remote_.session.empty())) {
      return Invalid(
          "give an alias, and one of --session, --back and --delete");
    }
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<Api> api, remote_.Connect());
    if (delete_) {
      v1::DeleteAliasRequest request;
      request.set_name(name_);
      return api->DeleteAlias(request, {}).status();
    }
    if (!remote_.session.empty()) return Set(*api, remote_.session);
    BEZMAP_ASSIGN_OR_RETURN(const std::vector<v1::Alias> aliases, List(*api));
    if (!back_) {
      for (const v1::Alias& alias : aliases) Print(alias);
      return absl::OkStatus();
    }
    if (aliases[0].previous().empty())
      return NotReady("the alias '", name_, "' has nothing to go back to");
    return Set(*api, aliases[0].previous());
  }

 private:
  absl::StatusOr<std::vector<v1::Alias>> List(Api& api) const {
    BEZMAP_ASSIGN_OR_RETURN(std::vector<v1::Alias> aliases,
                            ListAllAliases(api));
    std::erase_if(aliases, [&](const v1::Alias& alias) {
      return !name_.empty() && alias.name() != name_;
    });
    if (aliases.empty() && !name_.empty())
      return NotFound("there is no alias '", name_, "'");
    return aliases;
  }

  absl::Status Set(Api& api, const std::string& session) const {
    v1::SetAliasRequest request;
    request.set_name(name_);
    request.set_session(session);
    request.set_force(force_ || back_);
    BEZMAP_ASSIGN_OR_RETURN(const v1::Alias alias, api.SetAlias(request, {}));
    Print(alias);
    return absl::OkStatus();
  }

  RemoteFlags remote_;
  std::string name_;
  bool force_ = false;
  bool back_ = false;
  bool delete_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeAlias() { return std::make_unique<Alias>(); }

}  // namespace bezmap
