// The calls that apply a regression's model.
#include "proto/prediction.h"

#include "core/base/status.h"
#include "io/data_file.h"
#include "io/exports/exports.h"
#include "proto/fields.h"
#include "server/calls/queries.h"

namespace bezmap {
namespace {

using Column = v1::PredictRequest::Column;

// As service.proto promises.
constexpr int kMaxListedFaults = 100;

// `storage` gets the numbers that the column does not hold as doubles.
FrameColumn ViewColumn(const Column& column, std::vector<double>& storage) {
  if (!column.packed().empty()) {
    storage.resize(column.packed().size() / sizeof(double));
    column.packed().copy(reinterpret_cast<char*>(storage.data()),
                         storage.size() * sizeof(double));
    return {column.name(), storage, ListOf(column.texts())};
  }
  if (column.texts().empty())
    return {
        column.name(),
        {column.numbers().data(), static_cast<size_t>(column.numbers_size())}};
  Labels labels;
  for (const std::string& text : column.texts()) labels.Add(text);
  storage.assign(labels.of_row().begin(), labels.of_row().end());
  return {column.name(), storage, labels.texts()};
}

template <typename Request>
absl::StatusOr<FileRows> ReadRows(const Spec& spec, const Request& request,
                                  Purpose purpose,
                                  const std::string& weight_column = "") {
  BEZMAP_ASSIGN_OR_RETURN(Schema schema, SchemaOf(spec));
  if (!weight_column.empty()) schema.weight_column = weight_column;
  std::vector<std::vector<double>> storage(request.columns_size());
  std::vector<FrameColumn> columns;
  Index rows = request.sparse().rows();
  for (const Column& column : request.columns()) {
    columns.push_back(ViewColumn(column, storage[columns.size()]));
    rows = std::max(rows, std::ssize(columns.back().values));
  }
  const Index width = request.has_sparse() ? 1 : spec.problem->outputs();
  if (request.sparse().rows() < 0 || rows > Index{10} * kMaxBatchValues / width)
    return Invalid("there are too many rows; split them");
  BEZMAP_ASSIGN_OR_RETURN(const Frame frame, Frame::Create(std::move(columns)));
  absl::StatusOr<FileRows> read =
      ReadFrame(frame, FromProto(request.sparse()), request.sparse().rows(),
                schema, purpose);
  // A column that is not found is the request's fault, and no missing session.
  if (!read.ok()) return Invalid(read.status().message());
  return read;
}

template <typename Request>
absl::StatusOr<v1::QueryResponse> FindAnswer(Session& session,
                                             const Request& request,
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
  BEZMAP_ASSIGN_OR_RETURN(const FileRows rows, ReadRows(session.spec(), request,
                                                        Purpose::kPrediction));
  if (!rows.faults.empty() && !request.skip_faults())
    return Invalid(rows.faults.begin()->second);
  v1::PredictResponse response;
  BEZMAP_ASSIGN_OR_RETURN(*response.mutable_model(),
                          FindAnswer(session, request, caller));
  BEZMAP_ASSIGN_OR_RETURN(const Model model,
                          ModelOf(session.spec(), response.model().answer()));
  Matrix values = model.Predict(rows.data);
  for (const auto& [row, why] : rows.faults) {
    values.col(row).setConstant(kUndefined);
    if (response.faults_size() < kMaxListedFaults) response.add_faults(why);
  }
  const Vector flat = values.bottomRows(model.coefficients.rows()).reshaped();
  if (request.packed()) {
    response.set_packed_predictions(flat.data(), flat.size() * sizeof(double));
  } else {
    Assign(flat, response.mutable_predictions());
  }
  Assign(model.schema.classes, response.mutable_classes());
  return response;
}

absl::StatusOr<v1::ScoreResponse> Respond(Session& session,
                                          const v1::ScoreRequest& request,
                                          const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const FileRows rows,
                          ReadRows(session.spec(), request, Purpose::kScoring,
                                   request.weight_column()));
  if (!rows.faults.empty()) return Invalid(rows.faults.begin()->second);
  BEZMAP_ASSIGN_OR_RETURN(v1::QueryResponse found,
                          FindAnswer(session, request, caller));
  BEZMAP_ASSIGN_OR_RETURN(const Model model,
                          ModelOf(session.spec(), found.answer()));
  BEZMAP_RETURN_IF_ERROR(CheckRows(rows, model.schema, *model.family));
  BEZMAP_ASSIGN_OR_RETURN(ScoreSheet sheet,
                          ScoreSheet::Create(session.spec(), model));
  sheet.Add(rows.data);
  BEZMAP_ASSIGN_OR_RETURN(v1::ScoreResponse response, sheet.Finish());
  *response.mutable_model() = std::move(found);
  return response;
}

absl::StatusOr<v1::ExportModelResponse> Respond(
    Session& session, const v1::ExportModelRequest& request,
    const Caller& caller) {
  const bool is_sql = request.format() == v1::ExportModelRequest::FORMAT_SQL;
  if (!is_sql && request.format() != v1::ExportModelRequest::FORMAT_ONNX)
    return Invalid("the format must be FORMAT_SQL or FORMAT_ONNX");
  if (!is_sql && !(request.table().empty() && request.keep().empty()))
    return Invalid("a table and columns to keep are for SQL");
  BEZMAP_RETURN_IF_ERROR(SchemaOf(session.spec()).status());
  v1::ExportModelResponse response;
  BEZMAP_ASSIGN_OR_RETURN(*response.mutable_model(),
                          FindAnswer(session, request, caller));
  BEZMAP_ASSIGN_OR_RETURN(const Model model,
                          ModelOf(session.spec(), response.model().answer()));
  response.set_content(
      is_sql ? ToSql(model,
                     request.table().empty() ? kDefaultTable : request.table(),
                     ListOf(request.keep()))
             : ToOnnx(model));
  return response;
}

}  // namespace bezmap
