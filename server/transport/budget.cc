#include "server/transport/budget.h"

#include <malloc.h>

#include "core/base/status.h"

namespace bezmap {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20U;
// Many small blocks would stay resident after a call that held this much.
constexpr size_t kWorthTrimming = 128 * kMebibyte;

}  // namespace

Budget::Claim::~Claim() {
  if (held_ >= kWorthTrimming) malloc_trim(0);
  budget_.held_ -= held_;
}

absl::Status Budget::Claim::Grow(size_t bytes) {
  if (bytes > budget_.size_ - held_)
    return Invalid(
        "the call needs more than the ", budget_.size_ / kMebibyte,
        " MiB that this server has for calls; split it, or see serve --memory");
  if (budget_.held_.fetch_add(bytes) + bytes > budget_.size_) {
    budget_.held_ -= bytes;
    return absl::UnavailableError(
        "other calls hold the server's memory; repeat this one");
  }
  held_ += bytes;
  return absl::OkStatus();
}

}  // namespace bezmap
