#ifndef BEZMAP_PROTO_PROBLEM_H_
#define BEZMAP_PROTO_PROBLEM_H_

#include "absl/status/statusor.h"
#include "bezmap/v1/spec.pb.h"
#include "core/problem/problem.h"
#include "core/problem/regression.h"

namespace bezmap {

// InvalidArgument, in all of these, names the field that is wrong.

absl::StatusOr<Problem> ParseProblem(const v1::SessionSpec& spec);

// What a worker needs besides the data. The summary may be missing.
absl::StatusOr<RegressionSpec> ParseRegression(
    const v1::BuiltinProblem& problem);

// Sets the fields that come from the data.
void SetSummary(const DataSummary& summary, v1::BuiltinProblem& problem);

// The classes or targets, if each has a linear predictor of its own.
std::vector<std::string> PredictorsOf(const v1::BuiltinProblem& problem);

v1::PenaltyTerm ToProto(const PenaltyTerm& term);

absl::StatusOr<std::shared_ptr<const Family>> FamilyOf(
    const v1::BuiltinProblem& problem);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_PROBLEM_H_
