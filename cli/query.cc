#include <algorithm>

#include "cli/command.h"
#include "cli/print.h"
#include "cli/source.h"
#include "client/weights.h"
#include "core/base/status.h"
#include "proto/answers.h"
#include "proto/fields.h"

namespace bezmap {
namespace {

// The numbers in one batch's answers.
constexpr Index kBatchValues = 1'000'000;

class Query final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Optional({
        {"map", &map_, "A map file, unless --server is given"},
        {"--weight", &weight_, "One weight, as a,b,c"},
        {"--weights", &weights_, "A file with a weight in each row"},
        {"--lambda", &lambda_, "The strength of the penalty, as in glmnet"},
        {"--alpha", &alpha_, "The first of two penalties' share of it"},
        {"--exact", &exact_, "Solve each weight, and not read it off the map"},
        {"--data", &data_, "The training data, to solve here with --exact"},
    });
  }

  absl::Status Run() override {
    if (!data_.empty() && !exact_) return Invalid("--data goes with --exact");
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<Source> source,
                            Source::OpenMap(map_, remote_));
    const Problem& problem = *source->spec().problem;
    BEZMAP_ASSIGN_OR_RETURN(const Matrix weights, Weights(problem));
    if (!data_.empty()) {
      BEZMAP_RETURN_IF_ERROR(source->StartWorkers(data_));
    } else if (exact_ && source->is_local()) {
      return Invalid(
          "--exact on a map file needs the training data; give --data");
    }
    v1::BatchQueryRequest request;
    request.set_session(source->name());
    request.set_exact(exact_);
    const Index batch =
        std::clamp<Index>(kBatchValues / MaxColumns(problem), 1,
                          exact_ ? kMaxExactWeights : kBatchValues);
    for (Index first = 0; first < weights.rows(); first += batch) {
      Assign(weights.middleRows(first, std::min(batch, weights.rows() - first)),
             request.mutable_weights());
      BEZMAP_ASSIGN_OR_RETURN(const v1::BatchQueryResponse table,
                              source->api().BatchQuery(request, {}));
      PrintCsv(table, /*with_header=*/first == 0);
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Matrix> Weights(const Problem& problem) const {
    const int ways = (weight_.empty() ? 0 : 1) + (weights_.empty() ? 0 : 1) +
                     (lambda_ || alpha_ ? 1 : 0);
    if (ways != 1)
      return Invalid("give one of --weight, --weights, or --lambda");
    if (!weights_.empty()) return ReadWeights(weights_, problem);
    v1::QueryRequest request;
    if (!weight_.empty())
      BEZMAP_RETURN_IF_ERROR(ParseWeightFlag(weight_, request));
    if (lambda_) request.set_lambda(*lambda_);
    if (alpha_) request.set_alpha(*alpha_);
    BEZMAP_ASSIGN_OR_RETURN(const Vector weight, ParseWeight(problem, request));
    return Matrix(weight.transpose());
  }

  RemoteFlags remote_;
  std::string map_;
  std::string weight_;
  std::string weights_;
  std::string data_;
  std::optional<double> lambda_;
  std::optional<double> alpha_;
  bool exact_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeQuery() { return std::make_unique<Query>(); }

}  // namespace bezmap
