#include "cli/command.h"
#include "cli/output/map_files.h"
#include "cli/output/outputs.h"
#include "cli/session_handle.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

class Export final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Optional(
        {{"map", &map_, "A map file, unless --session is given"},
         {"--out", &outputs_.map,
          "A .bezmap file, or control points as .csv, .tsv, .json or .yml"},
         outputs_.ReportFlag(),
         {"--face", &how_.face, "Keep only these objectives, as a,b"},
         {"--degree", &how_.degree,
          "Write the nearest single simplex of this degree"}});
  }

  absl::Status Run() override {
    if (outputs_.map.empty() &&
        (outputs_.report.empty() || !how_.face.empty() || how_.degree)) {
      return Invalid("give --out, or only --report");
    }
    BEZMAP_RETURN_IF_ERROR(outputs_.Check({map_}));
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<SessionHandle> handle,
                            SessionHandle::OpenMap(map_, remote_));
    return outputs_.Save(*handle, map_, how_);
  }

 private:
  RemoteFlags remote_;
  std::string map_;
  Outputs outputs_;
  Flattening how_;
};

}  // namespace

std::unique_ptr<Command> MakeExport() { return std::make_unique<Export>(); }

}  // namespace bezmap
