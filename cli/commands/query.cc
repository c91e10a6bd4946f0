#include <utility>

#include "cli/command.h"
#include "cli/flag_values.h"
#include "cli/output/map_files.h"
#include "cli/output/print.h"
#include "cli/requests.h"
#include "cli/session_handle.h"
#include "core/base/status.h"
#include "io/weights.h"
#include "proto/answers.h"
#include "proto/questions.h"

namespace bezmap {
namespace {

class Query final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Optional(at_.Flags({
        {"map", &map_, "A map file, unless --session is given"},
        {"--weights", &weights_, "A file with a weight in each row"},
        {"--face", &face_,
         "The weights are for these objectives alone, as a,b"},
        {"--exact", &exact_, "Solve each weight, and not read it off the map"},
        {"--data", &data_, "The training data, to solve here with --exact"},
    }));
  }

  absl::Status Run() override {
    if (!data_.empty() && !exact_) return Invalid("--data goes with --exact");
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<SessionHandle> handle,
                            SessionHandle::OpenMap(map_, remote_));
    const Problem& problem = *handle->spec().problem;
    BEZMAP_ASSIGN_OR_RETURN(const Matrix weights, WeightsOnFace(problem));
    if (!data_.empty()) BEZMAP_RETURN_IF_ERROR(handle->StartWorkers(data_));
    bool first = true;
    absl::Status status =
        QueryInBatches(*handle, problem, weights, exact_,
                       [&](const v1::BatchQueryResponse& table) {
                         if (std::exchange(first, false)) PrintCsvHeader(table);
                         PrintCsvRows(table, 0, table.columns_size());
                       });
    if (exact_ && data_.empty() && handle->is_local() &&
        absl::IsFailedPrecondition(status))
      return Invalid(
          "--exact on this map file needs the training data; give --data");
    return status;
  }

 private:
  absl::StatusOr<Matrix> WeightsOnFace(const Problem& problem) const {
    if (face_.empty()) return Weights(problem);
    const Problem face{SplitList(face_)};
    BEZMAP_ASSIGN_OR_RETURN(const std::vector<int> positions,
                            FindObjectives(problem, face.objective_names));
    if (at_.lambda || at_.alpha)
      return Invalid("--face goes with --weight or --weights");
    BEZMAP_ASSIGN_OR_RETURN(const Matrix weights, Weights(face));
    return Embed(weights, positions, problem.objectives());
  }

  absl::StatusOr<Matrix> Weights(const Problem& problem) const {
    if (weights_.empty() != at_.given())
      return Invalid("give one of --weight, --weights, or --lambda");
    if (!weights_.empty()) {
      BEZMAP_ASSIGN_OR_RETURN(const Table table, Table::OpenNumbers(weights_));
      return ReadWeights(table, problem);
    }
    BEZMAP_ASSIGN_OR_RETURN(const v1::QueryRequest request, at_.Request());
    BEZMAP_ASSIGN_OR_RETURN(const Vector weight, ParseWeight(problem, request));
    return Matrix(weight.transpose());
  }

  RemoteFlags remote_;
  std::string map_;
  WeightFlags at_;
  std::string weights_;
  std::string face_;
  std::string data_;
  bool exact_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeQuery() { return std::make_unique<Query>(); }

}  // namespace bezmap
