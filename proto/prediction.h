#ifndef BEZMAP_PROTO_PREDICTION_H_
#define BEZMAP_PROTO_PREDICTION_H_

#include "absl/status/statusor.h"
#include "bezmap/v1/service.pb.h"
#include "core/problem/model.h"
#include "proto/spec.h"

namespace bezmap {

// An answer of a regression's session, ready to apply.
absl::StatusOr<Model> ModelOf(const Spec& spec, const v1::Answer& answer);

// The measures of a model and of its session's null model, on the rows that
// have weight. InvalidArgument if there are none.
absl::StatusOr<v1::ScoreResponse> ScoreRows(const Spec& spec,
                                            const Model& model,
                                            const Dataset& rows);

// The matrix is yet to pass IsWellFormed.
SparseColumns FromProto(const v1::PredictRequest::Sparse& message);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_PREDICTION_H_
