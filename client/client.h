#ifndef BEZMAP_CLIENT_CLIENT_H_
#define BEZMAP_CLIENT_CLIENT_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "proto/api.h"

namespace bezmap {

struct Credentials {
  std::string token;
  // Sends the token without TLS even to another machine.
  bool allow_plaintext = false;
  // Any of the three below implies it.
  bool tls = false;
  // Paths of PEM files. Without `ca`, the system's authorities are trusted.
  std::string ca;
  std::string certificate;
  std::string key;
};

// The value of the variable NAME, or the contents of the file that NAME_FILE
// names, without surrounding spaces. Empty if neither is set.
absl::StatusOr<std::string> ReadSecret(const std::string& name);

// An Api that calls the server at `address` (HOST:PORT). It connects on first
// use and after every break; while the server is away, calls fail with
// Unavailable, the first of them after two seconds.
absl::StatusOr<std::unique_ptr<Api>> Connect(
    const std::string& address, const Credentials& credentials = {});

// Asks gRPC's standard health service, which needs no token.
absl::Status CheckHealth(const std::string& address,
                         const Credentials& credentials = {});

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_CLIENT_H_
