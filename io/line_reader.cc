#include "io/line_reader.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "core/base/status.h"
#include "io/csv.h"

namespace bezmap {
namespace {

// Gzip can make a thousand times as much of it.
constexpr size_t kPieceBytes = 2048;
constexpr int64_t kMinLines = 256;

}  // namespace

absl::StatusOr<std::string> LineReader::Next(size_t bytes) {
  std::string text = std::exchange(unread_, "");
  std::string piece(kPieceBytes, '\0');
  int64_t lines = 0;
  for (; !ended_ && lines < kMinLines; bytes = 2 * text.size()) {
    while (!ended_ && text.size() < bytes) {
      piece.resize(std::fread(piece.data(), 1, kPieceBytes, file_.get()));
      if (std::ferror(file_.get()) != 0)
        return absl::ErrnoToStatus(errno, "cannot read " + path_);
      ended_ = piece.size() < kPieceBytes;
      BEZMAP_RETURN_IF_ERROR(At(unpacker_.Add(piece, ended_, text), path_));
    }
    lines = std::ranges::count(text, LineEndOf(text));
  }
  if (!ended_) {
    unread_ = text.substr(text.rfind(LineEndOf(text)) + 1);
    text.resize(text.size() - unread_.size());
  }
  return CheckText(path_, std::move(text),
                   std::exchange(lines_, lines_ + lines));
}

}  // namespace bezmap
