#ifndef BEZMAP_SERVER_STORE_SPOOL_H_
#define BEZMAP_SERVER_STORE_SPOOL_H_

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"

namespace bezmap {

// A file without a name, so that it goes when this or its process does.
class Spool {
 public:
  static absl::StatusOr<Spool> Create(const std::filesystem::path& folder);

  int64_t size() const { return size_; }
  absl::Status Append(absl::string_view bytes);
  // Takes room on the disk, as far as there is any.
  void Occupy(int64_t bytes);
  // Up to `most` bytes.
  absl::StatusOr<std::string> Read(int64_t offset, int64_t most) const;
  // False unless it fills `bytes`. Another thread may be appending.
  bool ReadInto(int64_t offset, std::span<std::byte> bytes) const;

 private:
  explicit Spool(std::FILE* file) : file_(file, std::fclose) {}

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  int64_t size_ = 0;
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_STORE_SPOOL_H_
