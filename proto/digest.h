#ifndef BEZMAP_PROTO_DIGEST_H_
#define BEZMAP_PROTO_DIGEST_H_

#include <initializer_list>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"

struct evp_md_ctx_st;

namespace bezmap {

// For content that comes in parts.
class Sha256Stream {
 public:
  Sha256Stream();

  void Add(absl::string_view part);
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// The 32 bytes of the SHA-256 of the parts, one after another.
std::string Sha256(std::initializer_list<absl::string_view> parts);

// The same in lower-case hexadecimal.
std::string HexSha256(std::initializer_list<absl::string_view> parts);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_DIGEST_H_
