#include "cli/session_handle.h"

#include <cstdlib>
#include <utility>

#include "cli/output/map_files.h"
#include "client/client.h"
#include "client/persist.h"
#include "core/base/status.h"

namespace bezmap {

absl::StatusOr<std::unique_ptr<Api>> RemoteFlags::Connect() const {
  Credentials with_token = credentials;
  BEZMAP_ASSIGN_OR_RETURN(with_token.token, ReadSecret("BEZMAP_TOKEN"));
  return bezmap::Connect(address(), with_token);
}

std::vector<Flag> RemoteFlags::ServerOnly(std::vector<Flag> more) {
  constexpr Flag::Need kOptional = Flag::Need::kOptional;
  more.insert(
      more.end(),
      {{"--server", &server,
        "The server's HOST:PORT (default 127.0.0.1:50051)"},
       {"--tls", &credentials.tls,
        "Use TLS, and trust the system's authorities", kOptional, "BEZMAP_TLS"},
       {"--tls-ca", &credentials.ca, "Use TLS, and trust this authority",
        kOptional, "BEZMAP_TLS_CA"},
       {"--tls-cert", &credentials.certificate, "A client certificate",
        kOptional, "BEZMAP_TLS_CERT"},
       {"--tls-key", &credentials.key, "Its private key", kOptional,
        "BEZMAP_TLS_KEY"},
       {"--allow-plaintext", &credentials.allow_plaintext,
        "Send the token to another machine without TLS"}});
  return more;
}

std::vector<Flag> RemoteFlags::Required(Flag::Need session_need,
                                        std::vector<Flag> more) {
  more.insert(more.begin(),
              {"--session", &session, "The session's name", session_need});
  return ServerOnly(std::move(more));
}

std::vector<Flag> RemoteFlags::Optional(std::vector<Flag> more) {
  more.push_back({"--session", &session, "Use this session on the server"});
  return ServerOnly(std::move(more));
}

absl::StatusOr<std::unique_ptr<SessionHandle>> SessionHandle::Open(
    const RemoteFlags& remote) {
  if (!remote.server.empty() && remote.session.empty()) {
    return Invalid("--server needs --session");
  }
  auto handle = std::make_unique<SessionHandle>();
  if (remote.session.empty()) {
    auto service = std::make_unique<Service>(MakeMemoryStore());
    handle->service_ = service.get();
    handle->api_ = std::move(service);
    handle->name_ = "local";
  } else {
    BEZMAP_ASSIGN_OR_RETURN(handle->api_, remote.Connect());
    handle->name_ = remote.session;
  }
  return handle;
}

absl::StatusOr<std::unique_ptr<SessionHandle>> SessionHandle::OpenMap(
    const std::string& file, const RemoteFlags& remote) {
  if (file.empty() == remote.session.empty()) {
    return Invalid("give either a map file or --session");
  }
  BEZMAP_ASSIGN_OR_RETURN(std::unique_ptr<SessionHandle> handle, Open(remote));
  if (handle->is_local()) {
    BEZMAP_ASSIGN_OR_RETURN(const std::string content, LoadMap(file));
    BEZMAP_RETURN_IF_ERROR(
        At(handle->api_->ImportMap(handle->name_, content, {}).status(), file));
  }
  BEZMAP_ASSIGN_OR_RETURN(const v1::Session session,
                          handle->api_->FindSession(handle->name_));
  handle->Pin(session);
  BEZMAP_ASSIGN_OR_RETURN(handle->spec_, ParseSpec(session.spec()));
  return handle;
}

void SessionHandle::Pin(const v1::Session& session) {
  name_ = Pinned(name_, session.uid());
  own_name_ = Pinned(session.name(), session.uid());
}

SessionHandle::~SessionHandle() {
  stop_workers_.request_stop();
  if (is_local()) service_->Stop();
}

void SessionHandle::StartWorkers(std::shared_ptr<const Regression> regression) {
  workers_ =
      std::async(std::launch::async, [this, shared = std::move(regression)] {
        absl::Status status = RunWorker(
            *api_, {.session = own_name_},
            [&](const v1::Session& /*session*/) { return shared; },
            stop_workers_.get_token());
        // Nobody else would solve the tasks that the command waits for.
        if (!status.ok() && is_local())
          service_->Stop(absl::AbortedError(status.message()));
        return status;
      });
}

absl::Status SessionHandle::StartWorkers(const std::string& data_path) {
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

absl::StatusOr<std::string> SessionHandle::Download() {
  v1::ExportMapRequest request;
  request.set_session(name_);
  return Persist([&](bool& /*heard*/) -> absl::StatusOr<std::string> {
    std::string content;
    BEZMAP_RETURN_IF_ERROR(api_->ExportMap(request, {}, AppendTo(content)));
    return content;
  });
}

}  // namespace bezmap
