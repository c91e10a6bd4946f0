#include "server/store/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace bezmap {

absl::StatusOr<Spool> Spool::Create(const std::filesystem::path& folder) {
  std::string path = folder / ".bezmap-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0)
    return absl::InternalError(
        absl::ErrnoToStatus(errno, "cannot write in " + folder.string())
            .message());
  unlink(path.c_str());
  return Spool(fdopen(descriptor, "w+"));
}

absl::Status Spool::Append(absl::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
      std::fflush(file_.get()) != 0)
    return absl::ResourceExhaustedError(
        absl::ErrnoToStatus(errno, "the server cannot hold the upload")
            .message());
  size_ += static_cast<int64_t>(bytes.size());
  return absl::OkStatus();
}

void Spool::Occupy(int64_t bytes) {
  fallocate(fileno(file_.get()), 0, 0, bytes);
}

absl::StatusOr<std::string> Spool::Read(int64_t offset, int64_t most) const {
  std::string bytes(std::min(most, size_ - offset), '\0');
  if (ReadInto(offset, std::as_writable_bytes(std::span(bytes)))) return bytes;
  return absl::UnavailableError("the server cannot read the upload back");
}

bool Spool::ReadInto(int64_t offset, std::span<std::byte> bytes) const {
  return pread(fileno(file_.get()), bytes.data(), bytes.size(), offset) ==
         std::ssize(bytes);
}

}  // namespace bezmap
