#ifndef BEZMAP_IO_FILES_H_
#define BEZMAP_IO_FILES_H_

#include <cstdio>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bezmap {

struct FileCloser {
  void operator()(std::FILE* file) const {
    static_cast<void>(std::fclose(file));
  }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

// Opens a file or a pipe for reading. "-" is standard input.
absl::StatusOr<File> OpenFile(const std::string& path);

// The whole of it.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// A file of certificates or a key. Nothing, for an empty path.
absl::StatusOr<std::string> ReadPem(const std::string& path);

// Replaces the file with `content` in one step, so that a failure or a crash
// leaves what was there before.
absl::Status WriteFile(const std::string& path, absl::string_view content);

// In lower case, with its dot.
std::string ExtensionOf(const std::string& path);

// Tells the user what a reader made of a file. Nothing, for an empty notice.
void Warn(const std::string& notice);

}  // namespace bezmap

#endif  // BEZMAP_IO_FILES_H_
