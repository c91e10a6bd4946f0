#ifndef BEZMAP_CLIENT_CLIENT_H_
#define BEZMAP_CLIENT_CLIENT_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "proto/api.h"

namespace bezmap {

// An Api that calls the server at `address` (HOST:PORT), with `token` unless it
// is empty. It connects on first use and after every break; while the server is
// away, calls fail with Unavailable. Traffic is not encrypted.
//
// InvalidArgument: the token holds anything but printable ASCII.
absl::StatusOr<std::unique_ptr<Api>> Connect(const std::string& address,
                                             const std::string& token = "");

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_CLIENT_H_
