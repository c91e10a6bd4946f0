#include "proto/digest.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <stdexcept>

#include "absl/strings/escaping.h"

namespace bezmap {

Sha256Stream::Sha256Stream() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) != 1) {
    throw std::runtime_error("OpenSSL offers no SHA-256");
  }
}

void Sha256Stream::Add(absl::string_view part) {
  EVP_DigestUpdate(context_.get(), part.data(), part.size());
}

std::string Sha256Stream::Finish() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  return {digest.begin(), digest.end()};
}

std::string Sha256(std::initializer_list<absl::string_view> parts) {
  Sha256Stream stream;
  for (const absl::string_view part : parts) stream.Add(part);
  return stream.Finish();
}

std::string HexSha256(std::initializer_list<absl::string_view> parts) {
  return absl::BytesToHexString(Sha256(parts));
}

}  // namespace bezmap
