#ifndef BEZMAP_PROTO_CODING_H_
#define BEZMAP_PROTO_CODING_H_

#include <vector>

#include "absl/status/statusor.h"
#include "bezmap/v1/spec.pb.h"
#include "core/data/coding.h"
#include "core/data/schema.h"

namespace bezmap {

// Sets the problem's features, and all else that reading its data has found.
void SetSchema(const Schema& schema, v1::BuiltinProblem& problem);

// InvalidArgument if the text columns or the fills do not fit the features.
absl::StatusOr<Schema> SchemaOf(const v1::BuiltinProblem& problem);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_CODING_H_
