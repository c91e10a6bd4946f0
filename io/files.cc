#include "io/files.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "absl/strings/ascii.h"
#include "core/base/status.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

// The first buffer for a file of unknown size: as much as a pipe holds.
constexpr size_t kPipeBytes = 65536;

}  // namespace

absl::StatusOr<File> OpenFile(const std::string& path) {
  File file(path == "-" ? fdopen(dup(STDIN_FILENO), "rb")
                        : std::fopen(path.c_str(), "rbe"));
  if (!file) return absl::ErrnoToStatus(errno, "cannot read " + path);
  return file;
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  BEZMAP_ASSIGN_OR_RETURN(const File file, OpenFile(path));
  std::error_code not_regular;
  const size_t size = std::filesystem::file_size(path, not_regular);
  std::string content(not_regular ? kPipeBytes : size + 1, '\0');
  size_t filled = 0;
  while ((filled += std::fread(&content[filled], 1, content.size() - filled,
                               file.get())) == content.size()) {
    content.resize(2 * content.size());
  }
  if (std::ferror(file.get()) != 0) {
    return absl::ErrnoToStatus(errno, "cannot read " + path);
  }
  content.resize(filled);
  return content;
}

absl::StatusOr<std::string> ReadPem(const std::string& path) {
  if (path.empty()) return "";
  absl::StatusOr<std::string> content = ReadFile(path);
  if (!content.ok() || content->find("-----BEGIN") != std::string::npos)
    return content;
  return absl::InvalidArgumentError(path + " is not a PEM file");
}

absl::Status WriteFile(const std::string& path, absl::string_view content) {
  const std::string draft = absl::StrCat(path, ".", getpid(), ".tmp");
  const File file(std::fopen(draft.c_str(), "wbxe"));
  if (file &&
      std::fwrite(content.data(), 1, content.size(), file.get()) ==
          content.size() &&
      std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
      std::rename(draft.c_str(), path.c_str()) == 0) {
    return absl::OkStatus();
  }
  absl::Status status = absl::ErrnoToStatus(errno, "cannot write " + path);
  if (file) unlink(draft.c_str());
  return status;
}

std::string ExtensionOf(const std::string& path) {
  return absl::AsciiStrToLower(
      std::filesystem::path(path).extension().string());
}

void Warn(const std::string& notice) {
  std::string shown = notice;
  // A file's control characters must not reach the terminal.
  std::ranges::replace_if(shown, absl::ascii_iscntrl, '?');
  if (!shown.empty()) spdlog::warn("{}", shown);
}

}  // namespace bezmap
