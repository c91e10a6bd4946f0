#ifndef BEZMAP_PROTO_SAMPLES_H_
#define BEZMAP_PROTO_SAMPLES_H_

#include "absl/status/status.h"
#include "bezmap/v1/session.pb.h"
#include "core/problem/problem.h"
#include "core/problem/sample.h"

namespace bezmap {

// InvalidArgument names the field that does not fit the problem.
absl::StatusOr<Sample> ParseSample(const Problem& problem,
                                   const v1::Sample& message);

// The sample's id or, if it has none, one made from its contents.
std::string IdOf(const v1::Sample& sample);

// The sample that answers `task`, whose weight is replaced by the message's.
Sample FromProto(const v1::Sample& message, Task task);

v1::Sample ToProto(const Sample& sample, const std::string& id);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_SAMPLES_H_
