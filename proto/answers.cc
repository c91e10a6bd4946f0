#include "proto/answers.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "core/map/columns.h"
#include "core/map/fit/observations.h"
#include "proto/api.h"
#include "proto/fields.h"

namespace bezmap {
namespace {

// Rows may be written from several threads.
class TableWriter {
 public:
  TableWriter(const ColumnLayout& layout, Index rows) : layout_(layout) {
    Assign(layout.Names(), table_.mutable_columns());
    const int size = static_cast<int>(rows) * table_.columns_size();
    table_.mutable_values()->Reserve(size);
    values_ = table_.mutable_values()->AddNAlreadyReserved(size);
  }

  void Write(Index row, const Answer& answer) {
    layout_.Write(answer, values_ + row * table_.columns_size());
  }

  v1::BatchQueryResponse Finish() && { return std::move(table_); }

 private:
  ColumnLayout layout_;
  v1::BatchQueryResponse table_;
  double* values_;
};

}  // namespace

v1::Answer ToProto(const Answer& answer) {
  v1::Answer message;
  Assign(answer.weight, message.mutable_weight());
  Assign(answer.solution, message.mutable_solution());
  Assign(answer.objectives, message.mutable_objectives());
  if (!std::isnan(answer.lambda)) message.set_lambda(answer.lambda);
  if (!std::isnan(answer.alpha)) message.set_alpha(answer.alpha);
  SetIntercepts(answer.intercepts, message);
  if (!std::isnan(answer.cv_mean)) message.set_cv_mean(answer.cv_mean);
  if (!std::isnan(answer.cv_se)) message.set_cv_se(answer.cv_se);
  if (!std::isnan(answer.aicc)) message.set_aicc(answer.aicc);
  message.set_nonzero(answer.nonzero);
  message.set_error(answer.error);
  message.set_exact(answer.exact);
  message.set_far(answer.far);
  return message;
}

Answer FromProto(const v1::Answer& message) {
  const auto figure = [](bool defined, double value) {
    return defined ? value : kUndefined;
  };
  return {.weight = ViewOf(message.weight()),
          .lambda = figure(message.has_lambda(), message.lambda()),
          .alpha = figure(message.has_alpha(), message.alpha()),
          .intercepts = InterceptsOf(message),
          .solution = ViewOf(message.solution()),
          .objectives = ViewOf(message.objectives()),
          .cv_mean = figure(message.has_cv_mean(), message.cv_mean()),
          .cv_se = figure(message.has_cv_se(), message.cv_se()),
          .aicc = figure(message.has_aicc(), message.aicc()),
          .nonzero = message.nonzero(),
          .error = message.error(),
          .exact = message.exact(),
          .far = message.far()};
}

v1::Selection ToProto(const Selection& selection) {
  v1::Selection message;
  if (const auto& model = selection[Rule::kMin]) {
    *message.mutable_min() = ToProto(*model);
  }
  if (const auto& model = selection[Rule::kOneSe]) {
    *message.mutable_one_se() = ToProto(*model);
  }
  if (const auto& model = selection[Rule::kAicc]) {
    *message.mutable_aicc() = ToProto(*model);
  }
  return message;
}

const v1::Answer* FindModel(const v1::Selection& selection, Rule rule) {
  switch (rule) {
    case Rule::kMin:
      return selection.has_min() ? &selection.min() : nullptr;
    case Rule::kOneSe:
      return selection.has_one_se() ? &selection.one_se() : nullptr;
    case Rule::kAicc:
      break;
  }
  return selection.has_aicc() ? &selection.aicc() : nullptr;
}

absl::StatusOr<Vector> ParseWeight(const Problem& problem,
                                   const v1::QueryRequest& request) {
  if (request.weight().empty() != request.has_lambda() ||
      (request.has_alpha() && !request.has_lambda())) {
    return Invalid("give either a weight, or lambda and alpha");
  }
  if (request.has_lambda()) {
    return WeightOfLambda(
        problem, request.lambda(),
        request.has_alpha() ? std::optional(request.alpha()) : std::nullopt);
  }
  BEZMAP_RETURN_IF_ERROR(CheckWeight(problem, ViewOf(request.weight())));
  return ViewOf(request.weight());
}

absl::StatusOr<Matrix> ParseWeights(const Problem& problem,
                                    const v1::BatchQueryRequest& request) {
  const std::string& packed = request.packed_weights();
  if (!packed.empty() &&
      (!request.weights().empty() || packed.size() % sizeof(double) != 0)) {
    return Invalid(
        "packed_weights must be whole doubles, and in place of weights");
  }
  const Index entries = request.weights_size() +
                        static_cast<Index>(packed.size() / sizeof(double));
  const Index rows = entries / problem.objectives();
  if (entries % problem.objectives() != 0) {
    return Invalid("weights has ", entries,
                   " entries, which is not a multiple of ",
                   problem.objectives());
  }
  const Index most = std::min<Index>(kMaxBatchValues / MaxColumns(problem),
                                     request.exact() ? kMaxExactWeights : rows);
  if (rows > most) {
    return Invalid("the batch has ", rows, " weights and the limit is ", most,
                   "; split it");
  }
  Matrix weights(rows, problem.objectives());
  std::ranges::copy(request.weights(), weights.data());
  std::ranges::copy(packed, reinterpret_cast<char*>(weights.data()));
  for (Index i = 0; i < rows; ++i) {
    BEZMAP_RETURN_IF_ERROR(
        At(CheckWeight(problem, weights.row(i)), "weight ", i + 1));
  }
  return weights;
}

v1::BatchQueryResponse Tabulate(const Map& map, const MatrixView& weights) {
  TableWriter writer(LayoutOf(map), weights.rows());
  ForEachAnswer(map, weights, [&](Index row, const Answer& answer) {
    writer.Write(row, answer);
  });
  return std::move(writer).Finish();
}

v1::BatchQueryResponse Tabulate(const Problem& problem,
                                const Samples& samples) {
  TableWriter writer({problem, Observe(problem, samples, 1).channels},
                     std::ssize(samples));
  for (Index row = 0; const auto& sample : samples) {
    writer.Write(row++, AnswerOf(problem, *sample));
  }
  return std::move(writer).Finish();
}

}  // namespace bezmap
