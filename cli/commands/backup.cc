#include <unistd.h>

#include <filesystem>

#include "absl/strings/match.h"
#include "cli/command.h"
#include "cli/daemon.h"
#include "core/base/status.h"
#include "server/store/store.h"

namespace bezmap {
namespace {

class Backup final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return {StoreFlag(store_),
            {"--out", &out_, "A new file, which will be an SQLite store",
             kRequired}};
  }

  absl::Status Run() override {
    if (absl::StrContains(out_, "://")) return Invalid("--out must be a file");
    if (std::filesystem::exists(out_))
      return Invalid(out_, " exists; a backup never replaces a file");
    // A backup that was cut short must not pass for one of an empty store.
    const std::string draft = absl::StrCat(out_, ".", getpid(), ".tmp");
    absl::Status status = CopyStore(store_, draft);
    // SQLite removes its log only once the file itself holds everything.
    if (std::filesystem::exists(draft + "-wal"))
      status.Update(absl::DataLossError("cannot finish writing " + out_));
    if (status.ok()) std::filesystem::rename(draft, out_);
    for (const char* suffix : {"", "-wal", "-shm"})
      unlink((draft + suffix).c_str());
    return status;
  }

 private:
  std::string store_;
  std::string out_;
};

}  // namespace

std::unique_ptr<Command> MakeBackup() { return std::make_unique<Backup>(); }

}  // namespace bezmap
