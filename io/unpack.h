#ifndef BEZMAP_IO_UNPACK_H_
#define BEZMAP_IO_UNPACK_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib names it.

namespace bezmap {

// Decompresses a file's bytes as they come, if they are gzip's. InvalidArgument
// if they are damaged, or of a binary format of tables, which it names.
class Unpacker {
 public:
  // Appends what these bytes stand for. The first must be enough to show the
  // format.
  absl::Status Add(std::string_view bytes, bool are_last, std::string& text);

 private:
  struct Ender {
    void operator()(z_stream_s* stream) const;
  };

  std::unique_ptr<z_stream_s, Ender> gzip_;
  bool started_ = false;
};

// The same for all of a file.
absl::StatusOr<std::string> Unpack(std::string bytes);

}  // namespace bezmap

#endif  // BEZMAP_IO_UNPACK_H_
