#ifndef BEZMAP_IO_FILES_H_
#define BEZMAP_IO_FILES_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bezmap {

// The whole of a file or a pipe. "-" is standard input.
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
