#ifndef BEZMAP_PROTO_SPEC_H_
#define BEZMAP_PROTO_SPEC_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "bezmap/v1/spec.pb.h"
#include "core/map/plan.h"
#include "core/model/problem.h"

namespace bezmap {

// A checked SessionSpec, in both forms.
struct Spec {
  static constexpr int kMaxOutputs = 200'000;
  static constexpr int kMaxSamples = 1'000'000;

  v1::SessionSpec message;  // With its defaults filled in.
  std::shared_ptr<const Problem> problem;
  Settings settings;
};

// InvalidArgument names the field that is wrong.
absl::StatusOr<Spec> ParseSpec(v1::SessionSpec message);

// The penalties of a built-in problem, before its columns are scaled.
absl::StatusOr<Penalties> ParsePenalties(const v1::BuiltinProblem& problem);

// The names of the fields in which two specs describe different sessions,
// joined by commas; empty if there are none.
std::string Differences(const v1::SessionSpec& a, const v1::SessionSpec& b);

v1::PenaltyTerm ToProto(const PenaltyTerm& term);
v1::DataSummary ToProto(const DataSummary& summary);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_SPEC_H_
