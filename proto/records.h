#ifndef BEZMAP_PROTO_RECORDS_H_
#define BEZMAP_PROTO_RECORDS_H_

#include <string>

#include "bezmap/v1/records.pb.h"
#include "core/plan/plan.h"
#include "core/problem/sample.h"

// Conversions for what the store holds. They lose nothing either way.

namespace bezmap {

v1::TaskRecord ToRecord(const Task& task);
Task FromRecord(const v1::TaskRecord& record);

v1::PlanRecord ToRecord(const Plan& plan);
absl::StatusOr<Plan> FromRecord(const v1::PlanRecord& record,
                                const Problem& problem);

v1::SampleRecord ToRecord(const Sample& sample, const std::string& id);
Sample FromRecord(const v1::SampleRecord& record);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_RECORDS_H_
