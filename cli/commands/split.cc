#include <algorithm>

#include "cli/command.h"
#include "cli/flag_values.h"
#include "cli/output/map_files.h"
#include "cli/session_handle.h"
#include "core/base/status.h"
#include "proto/questions.h"

namespace bezmap {
namespace {

class SplitCommand final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Optional(
        {{"map", &map_, "A map that is one simplex, unless --session is given"},
         {"--edge", &edge_, "The two objectives whose edge is cut, as a,b",
          kRequired},
         {"--at", &at_, "How far from a toward b the new vertex is"},
         {"--first", &first_, "The file for the part that keeps a", kRequired},
         {"--second", &second_, "The file for the part that keeps b",
          kRequired}});
  }

  absl::Status Run() override {
    if (!(at_ > 0 && at_ < 1))
      return Invalid("--at is ", at_, " but must be between 0 and 1");
    if (first_ == second_)
      return Invalid("--first and --second are the same file");
    BEZMAP_RETURN_IF_ERROR(CheckMapOutput(first_, {map_, second_}));
    BEZMAP_RETURN_IF_ERROR(CheckMapOutput(second_, {map_}));
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<SessionHandle> handle,
                            SessionHandle::OpenMap(map_, remote_));
    BEZMAP_ASSIGN_OR_RETURN(
        const std::vector<int> ends,
        FindObjectives(*handle->spec().problem, SplitList(edge_)));
    if (ends.size() != 2) return Invalid("--edge needs two objectives");
    BEZMAP_ASSIGN_OR_RETURN(const std::string map_file, handle->Download());
    BEZMAP_ASSIGN_OR_RETURN(const NamedSimplex whole, Flatten(map_file, {}));
    auto [first, second] = Split(whole.simplex, ends[0], ends[1], at_);
    BEZMAP_RETURN_IF_ERROR(SaveSimplex(
        first_, {std::move(first), whole.objectives, whole.outputs}));
    return SaveSimplex(second_,
                       {std::move(second), whole.objectives, whole.outputs});
  }

 private:
  RemoteFlags remote_;
  std::string map_;
  std::string edge_;
  double at_ = 0.5;
  std::string first_;
  std::string second_;
};

}  // namespace

std::unique_ptr<Command> MakeSplit() {
  return std::make_unique<SplitCommand>();
}

}  // namespace bezmap
