#include "cli/command.h"
#include "cli/daemon.h"
#include "server/store/store.h"

namespace bezmap {
namespace {

class Restore final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return {
        {"backup", &backup_, "A file that `bezmap backup` wrote", kRequired},
        StoreFlag(store_)};
  }

  absl::Status Run() override { return CopyStore(backup_, store_); }

 private:
  std::string backup_;
  std::string store_;
};

}  // namespace

std::unique_ptr<Command> MakeRestore() { return std::make_unique<Restore>(); }

}  // namespace bezmap
