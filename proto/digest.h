#ifndef BEZMAP_PROTO_DIGEST_H_
#define BEZMAP_PROTO_DIGEST_H_

#include <initializer_list>
#include <string>

#include "absl/strings/string_view.h"

namespace bezmap {

// The 32 bytes of the SHA-256 of the parts, one after another.
std::string Sha256(std::initializer_list<absl::string_view> parts);

// The same in lower-case hexadecimal.
std::string HexSha256(std::initializer_list<absl::string_view> parts);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_DIGEST_H_
