#ifndef BEZMAP_PROTO_CODING_H_
#define BEZMAP_PROTO_CODING_H_

#include <vector>

#include "absl/status/statusor.h"
#include "bezmap/v1/spec.pb.h"
#include "core/data/coding.h"

namespace bezmap {

// Sets the problem's features and text_columns.
void SetInputs(const std::vector<Input>& inputs, v1::BuiltinProblem& problem);

// InvalidArgument if the text columns do not fit the features.
absl::StatusOr<std::vector<Input>> InputsOf(const v1::BuiltinProblem& problem);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_CODING_H_
