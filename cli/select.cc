#include "cli/command.h"
#include "cli/json.h"
#include "cli/print.h"
#include "cli/source.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

class Select final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Optional({
        {"map", &map_, "A map file, unless --server is given"},
        {"--rule", &rule_, "min, 1se or aicc"},
        {"--alpha", &alpha_, "Choose among models with this alpha only"},
        {"--data", &data_, "The training data, to settle a new choice exactly"},
        {"--json", &json_, "Print the model as JSON"},
    });
  }

  absl::Status Run() override {
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<Source> source,
                            Source::OpenMap(map_, remote_));
    if (!data_.empty()) BEZMAP_RETURN_IF_ERROR(source->StartWorkers(data_));
    BEZMAP_ASSIGN_OR_RETURN(const v1::Answer model,
                            SelectModel(*source, rule_, alpha_));
    const std::vector<std::string>& outputs =
        source->spec().problem->output_names;
    json_ ? PrintJson(model, outputs) : PrintModel(rule_, model, outputs);
    return absl::OkStatus();
  }

 private:
  RemoteFlags remote_;
  std::string map_;
  std::string rule_ = "min";
  std::string data_;
  std::optional<double> alpha_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeSelect() { return std::make_unique<Select>(); }

}  // namespace bezmap
