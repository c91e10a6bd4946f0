#ifndef BEZMAP_IO_LINE_READER_H_
#define BEZMAP_IO_LINE_READER_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "io/files.h"
#include "io/unpack.h"

namespace bezmap {

// Gives what ReadText does, some whole lines at a time.
class LineReader {
 public:
  LineReader(std::string path, File file)
      : path_(std::move(path)), file_(std::move(file)) {}

  // About so many bytes, and enough lines to tell a file's format and its
  // header; or else all that is left.
  absl::StatusOr<std::string> Next(size_t bytes);

  bool ended() const { return ended_; }

 private:
  std::string path_;
  File file_;
  Unpacker unpacker_;
  std::string unread_;  // The start of the next line.
  int64_t lines_ = 0;
  bool ended_ = false;
};

}  // namespace bezmap

#endif  // BEZMAP_IO_LINE_READER_H_
