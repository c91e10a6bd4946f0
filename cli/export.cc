#include "cli/command.h"
#include "cli/source.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

class Export final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Required(
        kRequired, {{"--out", &out_, "The .bezmap file to write", kRequired}});
  }

  absl::Status Run() override {
    BEZMAP_RETURN_IF_ERROR(CheckMapPath(out_));
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<Source> source,
                            Source::Open(remote_));
    return source->SaveMap(out_);
  }

 private:
  RemoteFlags remote_;
  std::string out_;
};

}  // namespace

std::unique_ptr<Command> MakeExport() { return std::make_unique<Export>(); }

}  // namespace bezmap
