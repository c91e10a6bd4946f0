#include "cli/source.h"

#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "cli/map_files.h"
#include "client/client.h"
#include "core/base/status.h"

namespace bezmap {

std::string Token() {
  const char* token = secure_getenv("BEZMAP_TOKEN");
  return token == nullptr ? "" : std::string(absl::StripAsciiWhitespace(token));
}

std::vector<Flag> RemoteFlags::Required(Flag::Need session_need,
                                        std::vector<Flag> more) {
  server = kDefaultAddress;
  more.insert(more.begin(),
              {{"--server", &server, "The server's HOST:PORT"},
               {"--session", &session, "The session's name", session_need}});
  return more;
}

std::vector<Flag> RemoteFlags::Optional(std::vector<Flag> more) {
  more.push_back({"--server", &server,
                  "The server's HOST:PORT (default 127.0.0.1:50051)"});
  more.push_back({"--session", &session, "Use this session on the server"});
  return more;
}

absl::StatusOr<std::unique_ptr<Source>> Source::Open(
    const RemoteFlags& remote) {
  if (!remote.server.empty() && remote.session.empty()) {
    return Invalid("--server needs --session");
  }
  auto source = std::make_unique<Source>();
  if (remote.session.empty()) {
    auto service = std::make_unique<Service>(std::make_unique<NoStore>());
    source->service_ = service.get();
    source->api_ = std::move(service);
    source->name_ = "local";
  } else {
    BEZMAP_ASSIGN_OR_RETURN(source->api_, Connect(remote.address(), Token()));
    source->name_ = remote.session;
  }
  return source;
}

absl::StatusOr<std::unique_ptr<Source>> Source::OpenMap(
    const std::string& file, const RemoteFlags& remote) {
  if (file.empty() == remote.session.empty()) {
    return Invalid("give either a map file or --session");
  }
  BEZMAP_ASSIGN_OR_RETURN(std::unique_ptr<Source> source, Open(remote));
  if (source->is_local()) {
    BEZMAP_ASSIGN_OR_RETURN(const std::string content, LoadMap(file));
    BEZMAP_RETURN_IF_ERROR(
        At(source->service_->Import(source->name_, content), file));
  }
  BEZMAP_ASSIGN_OR_RETURN(const v1::Session session,
                          source->api_->FindSession(source->name_));
  BEZMAP_ASSIGN_OR_RETURN(source->spec_, ParseSpec(session.spec()));
  return source;
}

Source::~Source() {
  stop_workers_.request_stop();
  if (is_local()) service_->Stop();
}

void Source::StartWorkers(std::shared_ptr<const Regression> regression) {
  workers_ =
      std::async(std::launch::async, [this, shared = std::move(regression)] {
        return RunWorker(
            *api_, {.session = name_},
            [&](const v1::Session& /*session*/) { return shared; },
            stop_workers_.get_token());
      });
}

absl::Status Source::StartWorkers(const std::string& data_path) {
  BEZMAP_ASSIGN_OR_RETURN(v1::Session session, api_->FindSession(name_));
  if (!session.spec().has_builtin()) {
    return Invalid(
        "--data is of no use here: only your own workers can solve "
        "a custom problem");
  }
  BEZMAP_ASSIGN_OR_RETURN(auto regression,
                          SolverFromData(*api_, data_path)(session));
  StartWorkers(std::move(regression));
  while (workers_.wait_for(std::chrono::microseconds(200)) !=
         std::future_status::ready) {
    BEZMAP_ASSIGN_OR_RETURN(session, api_->FindSession(name_));
    if (session.status().workers() > 0) return absl::OkStatus();
  }
  return workers_.get();
}

absl::StatusOr<std::string> Source::Download() {
  v1::ExportMapRequest request;
  request.set_session(name_);
  std::string content;
  BEZMAP_RETURN_IF_ERROR(api_->ExportMap(request, AppendTo(content)));
  return content;
}

}  // namespace bezmap
