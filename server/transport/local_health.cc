#include "server/transport/local_health.h"

#include <sys/socket.h>
#include <unistd.h>

#include "core/base/status.h"

namespace bezmap {
namespace {

constexpr const char* kHealthy = "ok";

std::string NameFor(int port) { return absl::StrCat("bezmap-health-", port); }

}  // namespace

absl::StatusOr<std::unique_ptr<Acceptor>> OfferLocalHealth(Health& health,
                                                           int port) {
  BEZMAP_ASSIGN_OR_RETURN(auto acceptor, Acceptor::BindLocal(NameFor(port)));
  acceptor->Start(health, {.name = "health", .take = [&health](int socket) {
                             const absl::Status status = health.Check();
                             const absl::string_view text =
                                 status.ok() ? kHealthy : status.message();
                             send(socket, text.data(), text.size(),
                                  MSG_NOSIGNAL);
                             close(socket);
                           }});
  return acceptor;
}

absl::Status AskLocalHealth(int port) {
  BEZMAP_ASSIGN_OR_RETURN(const std::string text,
                          Acceptor::ReadLocal(NameFor(port)));
  return text == kHealthy ? absl::OkStatus() : absl::UnavailableError(text);
}

}  // namespace bezmap
