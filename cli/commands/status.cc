#include "core/base/status.h"

#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "cli/command.h"
#include "cli/output/json.h"
#include "cli/output/print.h"
#include "cli/output/summary.h"
#include "cli/session_filter.h"
#include "cli/session_handle.h"
#include "client/client.h"
#include "io/csv.h"
#include "io/number.h"
#include "proto/session_name.h"

namespace bezmap {
namespace {

absl::Status ListSessions(Api& api, const SessionFilter& filter, bool json) {
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<v1::Session> sessions,
                          filter.Find(api));
  if (json) {
    PrintJson(sessions);
    return absl::OkStatus();
  }
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<v1::Alias> aliases,
                          ListAllAliases(api));
  if (sessions.empty())
    std::cout << "There are no " << (filter.given() ? "such " : "")
              << "sessions.\n";
  for (const v1::Session& session : sessions) {
    std::cout << DescribeProgress(session) << DescribeLabels(session.labels());
    for (const v1::Alias& alias : aliases) {
      if (alias.previous() == session.name())
        std::cout << "; the way back for the alias " << alias.name();
    }
    if (!session.paused() && !session.status().notice().empty())
      std::cout << "; " << session.status().notice();
    std::cout << '\n';
  }
  return absl::OkStatus();
}

absl::Status ListSamples(Api& api, const std::string& given_name,
                         const v1::Session& session) {
  std::cout << "id,role,residual";
  for (const std::string& name : session.objectives())
    std::cout << ',' << CsvCell("w." + name);
  for (const std::string& name : session.outputs())
    std::cout << ',' << CsvCell("value." + name);
  std::cout << '\n';
  v1::ListSamplesRequest request;
  request.set_session(Pinned(given_name, session.uid()));
  request.set_page_size(1000);
  for (bool more = true; more; more = !request.page_token().empty()) {
    BEZMAP_ASSIGN_OR_RETURN(const v1::ListSamplesResponse page,
                            api.ListSamples(request, {}));
    for (const v1::Sample& sample : page.samples()) {
      std::cout << CsvCell(sample.id()) << ','
                << absl::AsciiStrToLower(
                       absl::StripPrefix(v1::Role_Name(sample.role()), "ROLE_"))
                << ','
                << (sample.has_residual() ? FullPrecision(sample.residual())
                                          : "");
      std::cout << std::string(session.objectives_size() - sample.weight_size(),
                               ',');
      for (const auto* field : {&sample.weight(), &sample.solution()}) {
        for (const double value : *field)
          std::cout << ',' << FullPrecision(value);
      }
      std::cout << '\n';
    }
    request.set_page_token(page.next_page_token());
  }
  return absl::OkStatus();
}

class Status final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Required(
        Flag::Need::kOptional,
        filter_.Flags(
            {{"map", &map_, "A map file to describe"},
             {"--json", &json_, "Print JSON"},
             {"--samples", &samples_, "Print the session's samples as CSV"}}));
  }

  absl::Status Run() override {
    if (samples_ && (json_ || remote_.session.empty())) {
      return Invalid("--samples needs --session, and does not go with --json");
    }
    if (filter_.given() && !(remote_.session + map_).empty())
      return Invalid("--label and --older-than are for the list of sessions");
    if (!map_.empty()) {
      BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<SessionHandle> handle,
                              SessionHandle::OpenMap(map_, remote_));
      BEZMAP_ASSIGN_OR_RETURN(v1::Session session,
                              handle->api().FindSession(handle->name()));
      session.clear_create_time();
      return Describe(session);
    }
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<Api> api, remote_.Connect());
    if (remote_.session.empty()) return ListSessions(*api, filter_, json_);
    BEZMAP_ASSIGN_OR_RETURN(const v1::Session session,
                            api->FindSession(remote_.session));
    if (samples_) return ListSamples(*api, remote_.session, session);
    return Describe(session);
  }

 private:
  absl::Status Describe(const v1::Session& session) const {
    json_ ? PrintJson(session) : PrintSummary(session);
    if (!json_) PrintProvenance(session.spec().provenance());
    return absl::OkStatus();
  }

  std::string map_;
  SessionFilter filter_;
  RemoteFlags remote_;
  bool json_ = false;
  bool samples_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeStatus() { return std::make_unique<Status>(); }

}  // namespace bezmap
