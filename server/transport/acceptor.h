#ifndef BEZMAP_SERVER_TRANSPORT_ACCEPTOR_H_
#define BEZMAP_SERVER_TRANSPORT_ACCEPTOR_H_

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "server/transport/gate.h"

namespace bezmap {

// Accepts a port's connections, on every address of its host, for as long as
// the process has descriptors to spare. gRPC's own listener would stop for good
// when they run out (grpc issue 20418).
class Acceptor {
 public:
  struct Options {
    std::string name;  // Of the port, in Health.
    // Connections are closed at once when fewer descriptors than this are free.
    int spare = 0;
    // Takes over a socket, which does not block.
    std::function<void(int)> take;
    // Called several times a second.
    std::function<void()> tick = [] {};
  };

  // Sets the port if it is 0. FailedPrecondition: it cannot be had.
  static absl::StatusOr<std::unique_ptr<Acceptor>> Bind(Endpoint& endpoint);
  // On a socket that only this machine, or this container, can reach.
  static absl::StatusOr<std::unique_ptr<Acceptor>> BindLocal(
      const std::string& name);
  // What such a socket sends before it closes.
  static absl::StatusOr<std::string> ReadLocal(const std::string& name);

  ~Acceptor();

  // One of those that it listens on.
  int listening_socket() const { return sockets_[0]; }

  // `health` must outlive it.
  void Start(Health& health, Options options);

 private:
  absl::Status AcceptForAWhile(const Options& options, int ceiling) const;

  std::vector<int> sockets_;
  std::jthread thread_;
};

// Raises this process's limit on descriptors as far as it may and needs to, and
// returns the limit.
int RaiseDescriptorLimit();

}  // namespace bezmap

#endif  // BEZMAP_SERVER_TRANSPORT_ACCEPTOR_H_
