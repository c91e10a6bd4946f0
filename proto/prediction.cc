#include "proto/prediction.h"

#include <cmath>
#include <cstring>
#include <utility>

#include "core/base/status.h"
#include "proto/fields.h"

namespace bezmap {
namespace {

template <typename Value>
std::vector<Value> Unpacked(const std::string& bytes) {
  std::vector<Value> values(bytes.size() / sizeof(Value));
  bytes.copy(reinterpret_cast<char*>(values.data()),
             values.size() * sizeof(Value));
  return values;
}

}  // namespace

absl::StatusOr<Model> ModelOf(const Spec& spec, const v1::Answer& answer) {
  BEZMAP_ASSIGN_OR_RETURN(Schema schema, SchemaOf(spec));
  const Index count = spec.problem->predictors();
  Vector intercepts = InterceptsOf(answer);
  // A custom regression may have none.
  if (intercepts.size() != count) intercepts.setZero(count);
  return Model{spec.problem->family, std::move(schema), std::move(intercepts),
               ByPredictor(ViewOf(answer.solution()), count)};
}

absl::StatusOr<ScoreSheet> ScoreSheet::Create(const Spec& spec,
                                              const Model& model) {
  const std::optional<DataSummary>& data = spec.problem->data;
  if (!data) return Invalid("a custom problem has no target to score");
  ScoreSheet sheet(model);
  Model null = model;
  null.coefficients.setZero();
  // Release 0.1.0 did not store it.
  null.intercepts = model.family->traits().least_squares
                        ? data->target_means
                        : data->null_intercepts;
  if (null.intercepts.size() > 0) sheet.null_.emplace(std::move(null));
  return sheet;
}

void ScoreSheet::Add(const Dataset& rows) {
  const Index count = rows.weights.size() > 0
                          ? (rows.weights.array() > 0).count()
                          : rows.rows();
  if (count == 0) return;
  rows_ += count;
  model_.Add(rows);
  if (null_) null_->Add(rows);
}

absl::StatusOr<v1::ScoreResponse> ScoreSheet::Finish() const {
  if (rows_ == 0) return Invalid("there is no row to score");
  v1::ScoreResponse response;
  response.set_rows(rows_);
  for (const auto& [name, value] : model_.Measures()) {
    v1::ScoreResponse::Measure& measure = *response.add_measures();
    measure.set_name(name);
    if (std::isfinite(value)) measure.set_value(value);
  }
  if (!null_) return response;
  for (int i = 0; const auto& [name, value] : null_->Measures()) {
    if (std::isfinite(value))
      response.mutable_measures(i)->set_null_value(value);
    ++i;
  }
  return response;
}

SparseColumns FromProto(const v1::PredictRequest::Sparse& message) {
  if (message.starts().size() < sizeof(int)) return {};
  return {Unpacked<int>(message.starts()), Unpacked<int>(message.indices()),
          Unpacked<double>(message.values())};
}

}  // namespace bezmap
