#ifndef BEZMAP_CLI_SESSION_HANDLE_H_
#define BEZMAP_CLI_SESSION_HANDLE_H_

#include <future>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "client/client.h"
#include "client/worker.h"
#include "proto/api.h"
#include "proto/session_name.h"
#include "proto/spec.h"
#include "server/calls/service.h"

namespace bezmap {

inline constexpr const char* kDefaultAddress = "127.0.0.1:50051";

// Names a session on a server.
struct RemoteFlags {
  std::string server;
  std::string session;
  Credentials credentials;  // Without the token, which is never a flag.

  std::string address() const {
    return server.empty() ? kDefaultAddress : server;
  }

  absl::StatusOr<std::unique_ptr<Api>> Connect() const;

  // For a command that names no session.
  std::vector<Flag> ServerOnly(std::vector<Flag> more);
  // For a command that always talks to a server.
  std::vector<Flag> Required(Flag::Need session_need, std::vector<Flag> more);
  // For a command that may work on files instead.
  std::vector<Flag> Optional(std::vector<Flag> more);
};

// The session that a command works on: on a server, or in a service inside this
// process. Commands cannot tell which.
class SessionHandle {
 public:
  // A server if `remote` names a session, and otherwise an empty service.
  static absl::StatusOr<std::unique_ptr<SessionHandle>> Open(
      const RemoteFlags& remote);

  // An existing session: the map in `file`, or the one that `remote` names.
  // It comes pinned.
  static absl::StatusOr<std::unique_ptr<SessionHandle>> OpenMap(
      const std::string& file, const RemoteFlags& remote);

  ~SessionHandle();

  Api& api() { return *api_; }
  // What requests call the session. Once it is pinned, they reach no other.
  const std::string& name() const { return name_; }
  std::string plain_name() const { return SessionName::Parse(name_).name; }
  void Pin(const v1::Session& session);
  bool is_local() const { return service_ != nullptr; }
  // Set by OpenMap.
  const Spec& spec() const { return spec_; }

  // Solves the session's tasks on this process's cores from now on.
  void StartWorkers(std::shared_ptr<const Regression> regression);
  // The same, with the data from a file. Returns once they are at their posts.
  absl::Status StartWorkers(const std::string& data_path);

  // Ends a local session with what it has.
  absl::Status Interrupt() {
    stop_workers_.request_stop();
    return service_->Interrupt(own_name_);
  }

  // The bytes of the session's map file.
  absl::StatusOr<std::string> Download();

 private:
  std::unique_ptr<Api> api_;
  Service* service_ = nullptr;  // The same object, if it is local.
  std::string name_;
  std::string own_name_;  // The same, unless that is an alias's.
  Spec spec_;
  std::stop_source stop_workers_;
  std::future<absl::Status> workers_;
};

}  // namespace bezmap

#endif  // BEZMAP_CLI_SESSION_HANDLE_H_
