#ifndef BEZMAP_PROTO_PREDICTION_H_
#define BEZMAP_PROTO_PREDICTION_H_

#include <optional>

#include "absl/status/statusor.h"
#include "bezmap/v1/service.pb.h"
#include "core/problem/model.h"
#include "core/problem/scorer.h"
#include "proto/spec.h"

namespace bezmap {

// An answer of a regression's session, ready to apply.
absl::StatusOr<Model> ModelOf(const Spec& spec, const v1::Answer& answer);

// The measures of a model and of its session's null model, on the rows that
// have weight.
class ScoreSheet {
 public:
  // InvalidArgument for a custom problem.
  static absl::StatusOr<ScoreSheet> Create(const Spec& spec,
                                           const Model& model);

  // As Scorer::Add, but takes rows without any weight too.
  void Add(const Dataset& rows);

  // InvalidArgument if no row had weight.
  absl::StatusOr<v1::ScoreResponse> Finish() const;

 private:
  explicit ScoreSheet(const Model& model) : model_(model) {}

  Scorer model_;
  std::optional<Scorer> null_;
  Index rows_ = 0;
};

// The matrix is yet to pass IsWellFormed.
SparseColumns FromProto(const v1::PredictRequest::Sparse& message);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_PREDICTION_H_
