// Predict.
#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "core/data/dataset.h"
#include "io/number.h"
#include "io/table_data.h"
#include "proto/coding.h"
#include "proto/fields.h"
#include "server/calls/queries.h"

namespace bezmap {
namespace {

using Column = v1::PredictRequest::Column;

absl::StatusOr<std::vector<int>> LevelsOf(const Input& input,
                                          const Column& column) {
  Labels labels(input.name);
  const bool numbers = column.texts().empty();
  for (const std::string& text : column.texts()) labels.Add(text);
  for (const double number : column.numbers()) {
    if (numbers) labels.Add(FullPrecision(number));
  }
  return labels.Match(
      input.levels, [](Index row) { return absl::StrCat("row ", row + 1); },
      numbers);
}

absl::StatusOr<Dataset> ParseRows(const v1::BuiltinProblem& coding,
                                  const v1::PredictRequest& request) {
  BEZMAP_ASSIGN_OR_RETURN(std::vector<Input> inputs, InputsOf(coding));
  const bool has_offset = !coding.recipe().offset_column().empty();
  // It is read as one more feature, and then taken off.
  if (has_offset) inputs.push_back({coding.recipe().offset_column()});
  std::vector<std::string> names(request.columns_size());
  std::ranges::transform(request.columns(), names.begin(),
                         [](const Column& column) { return column.name(); });
  const NameIndex index(names);
  BEZMAP_RETURN_IF_ERROR(
      CheckNumbering(index, coding.recipe().target(), inputs));
  std::vector<const Column*> numeric;
  std::vector<std::vector<int>> levels;
  int rows = -1;
  for (const Input& input : inputs) {
    const std::optional<int> found = index.Find(input.name);
    if (!found)
      return Invalid("there is no column '", input.name, "' among ",
                     ListSome(names));
    const Column& column = request.columns(*found);
    const bool is_text = !input.levels.empty();
    const int size = is_text && !column.texts().empty() ? column.texts_size()
                                                        : column.numbers_size();
    if (rows < 0) rows = size;
    if (size != rows || size == 0) {
      return Invalid("the column '", input.name, "' has ", size,
                     is_text ? " texts" : " numbers",
                     ", but needs one for each row");
    }
    if (!ViewOf(column.numbers()).allFinite())
      return Invalid("the column '", input.name,
                     "' holds a missing or infinite value");
    if (is_text) {
      BEZMAP_ASSIGN_OR_RETURN(levels.emplace_back(), LevelsOf(input, column));
    } else {
      numeric.push_back(&column);
    }
  }
  if (Index{rows} * coding.features_size() > Index{10} * kMaxBatchValues)
    return Invalid("there are too many rows; split them");
  Matrix numbers(numeric.size(), rows);
  for (Index j = 0; const Column* column : numeric)
    numbers.row(j++) = ViewOf(column->numbers());
  Dataset data{.targets = Matrix::Zero(1, rows)};
  BEZMAP_ASSIGN_OR_RETURN(data.dense,
                          EncodeInputs(inputs, std::move(numbers), levels));
  if (has_offset) {
    data.offsets = data.dense.bottomRows(1).transpose();
    data.dense.conservativeResize(data.dense.rows() - 1, Eigen::NoChange);
  }
  return data;
}

absl::StatusOr<v1::QueryResponse> FindModel(Session& session,
                                            const v1::PredictRequest& request,
                                            const Caller& caller) {
  if (request.weight().empty() && !request.has_lambda()) {
    v1::SelectModelRequest selection;
    selection.set_rule(request.rule() ==
                               v1::SelectModelRequest::RULE_UNSPECIFIED
                           ? v1::SelectModelRequest::RULE_MIN
                           : request.rule());
    if (request.has_alpha()) selection.set_alpha(request.alpha());
    return Respond(session, selection, caller);
  }
  if (request.rule() != v1::SelectModelRequest::RULE_UNSPECIFIED)
    return Invalid("give a rule or a weight, not both");
  v1::QueryRequest query;
  *query.mutable_weight() = request.weight();
  if (request.has_lambda()) query.set_lambda(request.lambda());
  if (request.has_alpha()) query.set_alpha(request.alpha());
  return Respond(session, query, caller);
}

}  // namespace

absl::StatusOr<v1::PredictResponse> Respond(Session& session,
                                            const v1::PredictRequest& request,
                                            const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const v1::BuiltinProblem coding,
                          CodingOf(session.spec()));
  BEZMAP_ASSIGN_OR_RETURN(const Dataset rows, ParseRows(coding, request));
  v1::PredictResponse response;
  BEZMAP_ASSIGN_OR_RETURN(*response.mutable_model(),
                          FindModel(session, request, caller));
  const v1::Answer& model = response.model().answer();
  const Vector predictors =
      LinearPredictors(rows, model.intercept(), ViewOf(model.solution()));
  Assign(session.spec().problem->family->Means(predictors),
         response.mutable_predictions());
  *response.mutable_classes() = coding.classes();
  return response;
}

}  // namespace bezmap
