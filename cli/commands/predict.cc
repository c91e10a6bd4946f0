#include "cli/command.h"
#include "cli/output/print.h"
#include "cli/requests.h"
#include "cli/session_handle.h"
#include "client/training_data.h"
#include "core/base/status.h"
#include "proto/fields.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

class Predict final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Optional(at_.Flags({
        {"map", &map_, "A map file, unless --session is given"},
        {"data", &data_,
         "A CSV file with the features, in any order, or an svmlight file"},
        {"--rule", &rule_,
         "Use the model that min (the default), 1se or aicc picks"},
    }));
  }

  absl::Status Run() override {
    // With a server, the one positional argument is the data.
    if (!remote_.session.empty() && data_.empty()) std::swap(map_, data_);
    if (data_.empty()) return Invalid("give the file of rows to predict");
    if (!rule_.empty() && at_.given())
      return Invalid("give --rule, or --weight or --lambda, not both");
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<SessionHandle> handle,
                            SessionHandle::OpenMap(map_, remote_));
    const Problem& problem = *handle->spec().problem;
    BEZMAP_ASSIGN_OR_RETURN(const v1::BuiltinProblem coding,
                            CodingOf(handle->spec()));
    BEZMAP_ASSIGN_OR_RETURN(const v1::Answer model, Model(*handle));
    BEZMAP_ASSIGN_OR_RETURN(const Dataset rows, ReadNewRows(data_, coding));
    PrintPredictions(problem.family->Means(LinearPredictors(
                         rows, model.intercept(), ViewOf(model.solution()))),
                     ListOf(coding.classes()));
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<v1::Answer> Model(SessionHandle& handle) const {
    if (!at_.given())
      return SelectModel(handle, rule_.empty() ? "min" : rule_, {});
    BEZMAP_ASSIGN_OR_RETURN(v1::QueryRequest request, at_.Request());
    request.set_session(handle.name());
    BEZMAP_ASSIGN_OR_RETURN(const v1::QueryResponse response,
                            handle.api().Query(request, {}));
    if (!response.answer().exact())
      spdlog::warn(
          "this model is read off the map, with an estimated error of {}",
          Percent(response.answer().error()));
    return response.answer();
  }

  RemoteFlags remote_;
  std::string map_;
  std::string data_;
  std::string rule_;
  WeightFlags at_;
};

}  // namespace

std::unique_ptr<Command> MakePredict() { return std::make_unique<Predict>(); }

}  // namespace bezmap
