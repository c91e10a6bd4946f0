#include "cli/command.h"
#include "cli/map_files.h"
#include "cli/source.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

class Export final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Optional(
        {{"map", &map_, "A map file, unless --session is given"},
         {"--out", &out_,
          "A .bezmap file, or control points as .csv, .tsv, .json or .yml",
          kRequired},
         {"--face", &how_.face, "Keep only these objectives, as a,b"},
         {"--degree", &how_.degree,
          "Write the nearest single simplex of this degree"}});
  }

  absl::Status Run() override {
    BEZMAP_RETURN_IF_ERROR(CheckOutput(out_, {map_}));
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<Source> source,
                            Source::OpenMap(map_, remote_));
    // A file's own bytes keep its count of samples, which a loaded map lacks.
    BEZMAP_ASSIGN_OR_RETURN(
        const std::string map_file,
        source->is_local() ? LoadMap(map_) : source->Download());
    return SaveMap(out_, map_file, how_);
  }

 private:
  RemoteFlags remote_;
  std::string map_;
  std::string out_;
  Flattening how_;
};

}  // namespace

std::unique_ptr<Command> MakeExport() { return std::make_unique<Export>(); }

}  // namespace bezmap
