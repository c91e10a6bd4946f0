#ifndef BEZMAP_TESTS_SERVER_CALLS_SERVICE_FIXTURE_H_
#define BEZMAP_TESTS_SERVER_CALLS_SERVICE_FIXTURE_H_

#include <google/protobuf/text_format.h>

#include "server/calls/service.h"
#include "tests/server/store/stores.h"

namespace bezmap {

// The solution at a weight is the weight itself.
inline v1::Sample Pair(const std::string& id, const Vector& weight) {
  v1::Sample sample;
  sample.set_id(id);
  Assign(weight, sample.mutable_weight());
  Assign(weight, sample.mutable_solution());
  return sample;
}

inline v1::Sample Solve(const v1::Task& task) {
  return Pair(task.id(), ViewOf(task.weight()));
}

class ServiceTest : public OnEachStore {
 protected:
  void SetUp() override {
    OnEachStore::SetUp();
    if (HasFatalFailure() || IsSkipped()) return;
    Restart();
    ASSERT_THAT(Create("s", CustomSession(3, 3)), IsOk());
  }

  void Restart() {
    replicas_.clear();
    for (int i = 0; i < (GetParam() == "postgres" ? 2 : 1); ++i) {
      replicas_.push_back(std::make_unique<Service>(
          Open(), ServiceOptions{.lease = 10000,
                                 .now = [this] { return now_.load(); }}));
    }
  }

  // Replicas take turns, so that no test can lean on what one of them
  // remembers.
  Service& service() { return *replicas_[turn_++ % replicas_.size()]; }

  absl::StatusOr<v1::Session> Update(const std::string& text) {
    v1::UpdateSessionRequest request;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
        "name: 's' " + text, &request));
    return service().UpdateSession(request, {});
  }

  absl::StatusOr<v1::Alias> Point(const std::string& session,
                                  bool force = false) {
    v1::SetAliasRequest request;
    request.set_name("live");
    request.set_session(session);
    request.set_force(force);
    return service().SetAlias(request, {});
  }

  absl::StatusOr<v1::Session> Create(const std::string& name,
                                     const v1::SessionSpec& spec) {
    v1::CreateSessionRequest request;
    request.mutable_session()->set_name(name);
    *request.mutable_session()->mutable_spec() = spec;
    return service().CreateSession(request, {});
  }

  v1::LeaseTasksResponse Lease(const std::string& worker, int most,
                               double wait = 0) {
    v1::LeaseTasksRequest request;
    request.set_session("s");
    request.set_worker(worker);
    request.set_max_tasks(most);
    request.set_wait_seconds(wait);
    return service().LeaseTasks(request, {}).value();
  }

  absl::StatusOr<v1::SubmitSamplesResponse> Submit(
      const std::vector<v1::Sample>& samples, bool await = true) {
    v1::SubmitSamplesRequest request;
    request.set_session("s");
    request.set_await_refit(await);
    Assign(samples, request.mutable_samples());
    return service().SubmitSamples(request, {});
  }

  void SubmitPairs(int count) {
    std::vector<v1::Sample> samples(count);
    for (v1::Sample& sample : samples) sample = Pair("", random_.OnSimplex(3));
    ASSERT_THAT(Submit(samples), IsOk());
  }

  void WorkToEnd() {
    while (Status().phase() != v1::PHASE_FINISHED) {
      const v1::LeaseTasksResponse lease = Lease("w", 100, 0.001);
      for (const v1::Task& task : lease.tasks())
        ASSERT_THAT(Submit({Solve(task)}), IsOk());
    }
  }

  absl::StatusOr<v1::QueryResponse> Query(const Vector& weight,
                                          bool exact = false) {
    v1::QueryRequest request;
    request.set_session("s");
    request.set_exact(exact);
    Assign(weight, request.mutable_weight());
    return service().Query(request, {});
  }

  absl::Status DeleteSample(const std::string& id) {
    v1::DeleteSampleRequest request;
    request.set_session("s");
    request.set_id(id);
    return service().DeleteSample(request, {}).status();
  }

  v1::SessionStatus Status() { return service().FindSession("s")->status(); }
  void Pass(Millis seconds) { now_ += 1000 * seconds; }
  double Miss() {
    return (ViewOf(Query(probe_)->answer().solution()) - probe_).norm();
  }

  Random random_{1};
  Vector probe_ = Eigen::Vector3d(0.9, 0.06, 0.04);
  std::atomic<Millis> now_ = SystemMillis();
  std::atomic<size_t> turn_ = 0;
  std::vector<std::unique_ptr<Service>> replicas_;
};

}  // namespace bezmap

#endif  // BEZMAP_TESTS_SERVER_CALLS_SERVICE_FIXTURE_H_
