#ifndef BEZMAP_PROTO_ANSWERS_H_
#define BEZMAP_PROTO_ANSWERS_H_

#include <span>

#include "absl/status/statusor.h"
#include "bezmap/v1/service.pb.h"
#include "core/map/map.h"
#include "core/problem/answer.h"
#include "core/problem/selection.h"

namespace bezmap {

v1::Answer ToProto(const Answer& answer);
Answer FromProto(const v1::Answer& message);
v1::Selection ToProto(const Selection& selection);

// The model that `rule` picked, or null.
const v1::Answer* FindModel(const v1::Selection& selection, Rule rule);

// The checked weight that a query names.
absl::StatusOr<Vector> ParseWeight(const Problem& problem,
                                   const v1::QueryRequest& request);

// The checked weights of a batch.
absl::StatusOr<Matrix> ParseWeights(const Problem& problem,
                                    const v1::BatchQueryRequest& request);

// The map's answers at `weights`, as a table.
v1::BatchQueryResponse Tabulate(const Map& map, const MatrixView& weights);

// Exact answers as a table, with the columns that any of them has.
v1::BatchQueryResponse Tabulate(const Problem& problem, const Samples& samples);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_ANSWERS_H_
