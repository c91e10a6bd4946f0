#ifndef BEZMAP_PROTO_MODELS_H_
#define BEZMAP_PROTO_MODELS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "bezmap/v1/map.pb.h"
#include "bezmap/v1/spec.pb.h"
#include "core/map/objective_model.h"
#include "core/problem/problem.h"

namespace bezmap {

// The quadratic models that maps may carry.

v1::LossModel ToProto(const LossModel& model);

// The result is yet to pass CheckLossModel.
std::shared_ptr<const LossModel> FromProto(const v1::LossModel& message,
                                           Index features, Index predictors);

v1::Map::ObjectiveModel ToProto(const ObjectiveModel& model);

// InvalidArgument if the message is not a model of this problem.
absl::StatusOr<std::shared_ptr<const ObjectiveModel>> FromProto(
    const v1::Map::ObjectiveModel& message, const Problem& problem);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_MODELS_H_
