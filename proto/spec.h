#ifndef BEZMAP_PROTO_SPEC_H_
#define BEZMAP_PROTO_SPEC_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "bezmap/v1/spec.pb.h"
#include "core/data/schema.h"
#include "core/plan/settings.h"
#include "core/problem/problem.h"

namespace bezmap {

// A checked SessionSpec, in both forms.
struct Spec {
  v1::SessionSpec message;  // With its defaults filled in.
  std::shared_ptr<const Problem> problem;
  Settings settings;
};

// InvalidArgument names the field that is wrong.
absl::StatusOr<Spec> ParseSpec(v1::SessionSpec message);

// How a regression's columns become its features, whether it is built in or
// not.
absl::StatusOr<Schema> SchemaOf(const Spec& spec);

// Leaves out the model of the loss, if it has one.
void DropLossModel(v1::SessionSpec& spec);

// The names of the fields in which two specs describe different sessions,
// joined by commas; empty if there are none.
std::string Differences(const v1::SessionSpec& a, const v1::SessionSpec& b);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_SPEC_H_
