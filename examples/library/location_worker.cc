// A worker of your own, for the location problem: place x in R^100 close to
// three sites at once, where objective m is ||x - e_m||^2.
//
//   bezmap serve &
//   build/location_worker 127.0.0.1:50051
//   bezmap query --session location --weight 0.2,0.3,0.5
#include <iostream>
#include <string>

#include "client/client.h"
#include "core/base/status.h"

namespace {

namespace v1 = bezmap::v1;

constexpr int kSites = 3;
constexpr int kDimensions = 100;
constexpr const char* kSession = "location";

// The weighted sum of squared distances is least at the sites' weighted mean.
v1::Sample Solve(const v1::Task& task) {
  v1::Sample sample;
  sample.set_id(task.id());
  *sample.mutable_weight() = task.weight();
  *sample.mutable_solution() = task.weight();
  sample.mutable_solution()->Resize(kDimensions, 0);
  double square = 0;
  for (const double x : sample.solution()) square += x * x;
  for (int m = 0; m < kSites; ++m)
    sample.add_objectives(square - 2 * sample.solution(m) + 1);
  return sample;
}

absl::Status Work(const std::string& address) {
  BEZMAP_ASSIGN_OR_RETURN(const auto api, bezmap::Connect(address));
  v1::CreateSessionRequest creation;
  creation.mutable_session()->set_name(kSession);
  v1::CustomProblem& problem =
      *creation.mutable_session()->mutable_spec()->mutable_custom();
  for (int m = 1; m <= kSites; ++m)
    problem.add_objectives("f" + std::to_string(m));
  for (int j = 1; j <= kDimensions; ++j)
    problem.add_outputs("x" + std::to_string(j));
  BEZMAP_RETURN_IF_ERROR(api->CreateSession(creation, {}).status());

  v1::LeaseTasksRequest request;
  request.set_session(kSession);
  request.set_worker("example");
  request.set_max_tasks(50);
  request.set_wait_seconds(0.2);
  while (true) {
    BEZMAP_ASSIGN_OR_RETURN(const v1::LeaseTasksResponse lease,
                            api->LeaseTasks(request, {}));
    if (lease.finished() && lease.tasks().empty()) return absl::OkStatus();
    v1::SubmitSamplesRequest results;
    results.set_session(kSession);
    for (const v1::Task& task : lease.tasks())
      *results.add_samples() = Solve(task);
    BEZMAP_RETURN_IF_ERROR(api->SubmitSamples(results, {}).status());
  }
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status = Work(argc > 1 ? argv[1] : "127.0.0.1:50051");
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
