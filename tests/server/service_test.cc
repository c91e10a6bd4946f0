#include "server/service.h"

#include <future>
#include <set>

#include "tests/support.h"

namespace bezmap {
namespace {

using namespace std::chrono_literals;

// Stores nothing, and fails on request.
class FlakyStore : public NoStore {
 public:
  absl::Status Commit(const std::string& /*uid*/,
                      const Change& change) override {
    if (change.state ? fail_maps : fail_samples)
      return absl::ResourceExhaustedError("disk full");
    return absl::OkStatus();
  }

  std::atomic<bool> fail_samples = false;
  std::atomic<bool> fail_maps = false;
};

// The solution at a weight is the weight itself.
v1::Sample Pair(const std::string& id, const Vector& weight) {
  v1::Sample sample;
  sample.set_id(id);
  Assign(weight, sample.mutable_weight());
  Assign(weight, sample.mutable_solution());
  return sample;
}

v1::Sample Solve(const v1::Task& task) {
  return Pair(task.id(), ViewOf(task.weight()));
}

class ServiceTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_THAT(Create("s", CustomSpec(3, 3)), IsOk()); }

  absl::StatusOr<v1::Session> Create(const std::string& name,
                                     const v1::SessionSpec& spec) {
    v1::CreateSessionRequest request;
    request.mutable_session()->set_name(name);
    *request.mutable_session()->mutable_spec() = spec;
    return service_.CreateSession(request, {});
  }

  v1::LeaseTasksResponse Lease(const std::string& worker, int most,
                               double wait = 0) {
    v1::LeaseTasksRequest request;
    request.set_session("s");
    request.set_worker(worker);
    request.set_max_tasks(most);
    request.set_wait_seconds(wait);
    return service_.LeaseTasks(request, {}).value();
  }

  absl::StatusOr<v1::SubmitSamplesResponse> Submit(
      const std::vector<v1::Sample>& samples, bool await = true) {
    v1::SubmitSamplesRequest request;
    request.set_session("s");
    request.set_await_refit(await);
    Assign(samples, request.mutable_samples());
    return service_.SubmitSamples(request, {});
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
    return service_.Query(request, {});
  }

  absl::Status DeleteSample(const std::string& id) {
    v1::DeleteSampleRequest request;
    request.set_session("s");
    request.set_id(id);
    return service_.DeleteSample(request, {}).status();
  }

  v1::SessionStatus Status() { return service_.FindSession("s")->status(); }
  void Pass(Clock::duration time) { now_ = now_.load() + time; }
  double Miss() {
    return (ViewOf(Query(probe_)->answer().solution()) - probe_).norm();
  }

  Random random_{1};
  Vector probe_ = Eigen::Vector3d(0.9, 0.06, 0.04);
  std::atomic<Clock::time_point> now_{Clock::time_point()};
  FlakyStore* store_ = new FlakyStore;
  Service service_{std::unique_ptr<Store>(store_),
                   {10s, [this] { return now_.load(); }}};
};

TEST_F(ServiceTest, CreatingAgainReturnsTheSessionUnlessTheSpecDiffers) {
  v1::SessionSpec spec = CustomSpec(3, 3);
  spec.set_tolerance(0.01);
  EXPECT_EQ(Create("s", spec)->uid(), service_.FindSession("s")->uid());
  spec.set_seed(5);
  EXPECT_THAT(Create("s", spec), FailsWith("differs in seed"));
  EXPECT_THAT(Create("a b", spec), FailsWith("'a b' is not"));
  EXPECT_THAT(service_.FindSession("t"), FailsWith("there is no session 't'"));
}

TEST_F(ServiceTest, NeverLeasesATaskToTwoWorkersAtOnce) {
  std::vector<std::future<std::vector<std::string>>> workers(8);
  for (int w = 0; w < 8; ++w) {
    workers[w] = std::async(std::launch::async, [&, w] {
      std::vector<std::string> ids;
      for (int i = 0; i < 20; ++i) {
        const v1::LeaseTasksResponse lease = Lease(std::to_string(w), 2);
        for (const v1::Task& task : lease.tasks()) ids.push_back(task.id());
      }
      return ids;
    });
  }
  std::set<std::string> seen;
  for (auto& worker : workers) {
    for (const std::string& id : worker.get())
      EXPECT_TRUE(seen.insert(id).second);
  }
  EXPECT_EQ(seen.size(), Status().open_tasks());
}

TEST_F(ServiceTest, ReissuesALostLeaseAndAcceptsItsSampleOnce) {
  const v1::Task task = Lease("slow", 1).tasks(0);
  v1::RenewLeasesRequest renewal;
  renewal.set_session("s");
  renewal.set_worker("slow");
  renewal.add_task_ids(task.id());
  Pass(9s);
  EXPECT_EQ(service_.RenewLeases(renewal, {})->lost_task_ids_size(), 0);
  Pass(9s);
  EXPECT_NE(Lease("other", 1).tasks(0).id(), task.id());
  Pass(2s);
  EXPECT_EQ(Lease("other", 1).tasks(0).id(), task.id());
  EXPECT_EQ(service_.RenewLeases(renewal, {})->lost_task_ids_size(), 1);
  EXPECT_EQ(Submit({Solve(task)})->stored(), 1);
  EXPECT_EQ(Submit({Solve(task)})->duplicates(), 1);
  EXPECT_EQ(Status().samples(), 1);
}

TEST_F(ServiceTest, GivesUpOnATaskThatKeepsFailing) {
  v1::FailTasksRequest failure;
  failure.set_session("s");
  failure.set_worker("w");
  failure.set_reason("diverged");
  failure.add_task_ids("");
  for (int i = 0; i < TaskBoard::kMaxFailures; ++i) {
    failure.set_task_ids(0, Lease("w", 1).tasks(0).id());
    ASSERT_THAT(service_.FailTasks(failure, {}), IsOk());
  }
  WorkToEnd();
  EXPECT_FALSE(Status().converged());
  EXPECT_EQ(Status().stop_reason(), v1::STOP_REASON_FAILED_SOLVES);
  EXPECT_THAT(Status().notice(), testing::HasSubstr("diverged"));
}

TEST_F(ServiceTest, GivesUpOnATaskThatKeepsKillingItsWorker) {
  const std::string id = Lease("w", 1).tasks(0).id();
  for (int i = 1; i <= TaskBoard::kMaxLostLeases; ++i) {
    Pass(11s);
    EXPECT_EQ(Lease("w", 1).tasks(0).id() == id, i < TaskBoard::kMaxLostLeases);
  }
}

TEST_F(ServiceTest, RefusesAWholeBatchForOneBadSample) {
  const v1::Sample good = Pair("good", probe_);
  v1::Sample bad = Pair("bad", probe_);
  bad.set_solution(1, kUndefined);
  EXPECT_THAT(Submit({good, bad}), FailsWith("samples[1]: solution[1] is nan"));
  bad.add_solution(1);
  EXPECT_THAT(Submit({good, bad}),
              FailsWith("solution has 4 entries but needs 3"));
  EXPECT_THAT(Submit({good, Pair("", 2 * probe_)}), FailsWith("sum to 2"));
  EXPECT_THAT(Submit({good, Pair("task:other:1", probe_)}),
              FailsWith("issued no task"));
  EXPECT_THAT(Submit({good, Pair(Lease("w", 1).tasks(0).id(), probe_)}),
              FailsWith("not the weight of"));
  v1::SubmitSamplesRequest request;
  request.set_session("s");
  request.set_data_version("other");
  *request.add_samples() = good;
  EXPECT_THAT(service_.SubmitSamples(request, {}),
              FailsWith("for the data 'other'"));
  EXPECT_EQ(Status().samples(), 0);
}

TEST_F(ServiceTest, AcknowledgesNothingThatTheStoreRefused) {
  store_->fail_samples = true;
  EXPECT_THAT(Submit({Pair("a", probe_)}), FailsWith("disk full"));
  EXPECT_EQ(Status().samples(), 0);
  store_->fail_samples = false;
  EXPECT_EQ(Submit({Pair("a", probe_)})->stored(), 1);
}

TEST_F(ServiceTest, KeepsServingTheLastMapWhileARefitCannotBeStored) {
  SubmitPairs(10);
  store_->fail_maps = true;
  ASSERT_THAT(Submit({Pair("more", probe_)}, /*await=*/false), IsOk());
  while (Status().notice().empty()) std::this_thread::yield();
  EXPECT_EQ(Status().notice(), "disk full");
  EXPECT_EQ(Query(probe_)->map_version(), 1);
  store_->fail_maps = false;
  ASSERT_THAT(Submit({}), IsOk());
  EXPECT_EQ(Query(probe_)->map_version(), 2);
}

TEST_F(ServiceTest, PairsAloneGiveAMapAnErrorAndAChoice) {
  EXPECT_THAT(Query(probe_), FailsWith("has no map yet"));
  SubmitPairs(2);
  EXPECT_THAT(Query(probe_), FailsWith("needs at least 3 samples, and has 2"));
  std::vector<v1::Sample> samples;
  for (const double loss : {3, 1, 2}) {
    v1::Sample& sample = samples.emplace_back(Pair("", random_.OnSimplex(3)));
    Assign(std::vector{loss, loss + 1}, sample.mutable_fold_losses());
  }
  ASSERT_THAT(Submit(samples), IsOk());
  EXPECT_LT(Miss(), 1e-12);
  EXPECT_TRUE(Status().has_error());
  EXPECT_LT(Status().error(), 1e-12);
  EXPECT_EQ(ViewOf(Status().selected().min().weight()),
            ViewOf(samples[1].weight()));
}

TEST_F(ServiceTest, AContradictingSampleWithdrawsConvergenceUntilItIsDeleted) {
  WorkToEnd();
  ASSERT_TRUE(Status().converged());
  v1::Sample wrong = Pair("wrong", probe_);
  wrong.set_solution(0, 5);
  ASSERT_THAT(Submit({wrong}), IsOk());
  EXPECT_FALSE(Status().converged());
  EXPECT_GT(Query(probe_)->answer().error(), 0.1);
  ASSERT_THAT(DeleteSample("wrong"), IsOk());
  ASSERT_THAT(Submit({}), IsOk());
  EXPECT_TRUE(Status().converged());
  EXPECT_LT(Miss(), 1e-12);
}

TEST_F(ServiceTest, DeletingATasksSampleIssuesTheTaskAgain) {
  v1::Sample wrong = Solve(Lease("w", 1).tasks(0));
  ASSERT_EQ(wrong.weight(0), 1);
  ASSERT_THAT(Submit({wrong}), IsOk());
  ASSERT_THAT(DeleteSample(wrong.id()), IsOk());
  ASSERT_EQ(Lease("w", 1).tasks(0).id(), wrong.id());
  wrong.set_solution(0, 1.01);
  ASSERT_THAT(Submit({wrong}), IsOk());
  WorkToEnd();
  ASSERT_GT(Miss(), 1e-6);
  ASSERT_THAT(DeleteSample(wrong.id()), IsOk());
  EXPECT_FALSE(Status().converged());
  WorkToEnd();
  EXPECT_TRUE(Status().converged());
  EXPECT_LT(Miss(), 1e-12);
  EXPECT_THAT(DeleteSample(wrong.id()), FailsWith("NOT_FOUND"));
}

TEST_F(ServiceTest, ExactQueriesJumpTheQueueAndStoreNothing) {
  EXPECT_THAT(Query(probe_, /*exact=*/true), FailsWith("needs a worker"));
  WorkToEnd();
  const int64_t samples = Status().samples();
  auto answer =
      std::async(std::launch::async, [&] { return Query(probe_, true); });
  const v1::Task task = Lease("w", 5, 30).tasks(0);
  EXPECT_TRUE(ViewOf(task.warm_start()).isApprox(probe_));
  ASSERT_THAT(Submit({Solve(task)}), IsOk());
  EXPECT_TRUE(answer.get()->answer().exact());
  EXPECT_EQ(Status().samples(), samples);
}

TEST_F(ServiceTest, PagesCoverEverythingOnce) {
  SubmitPairs(25);
  v1::ListSamplesRequest request;
  request.set_session("s");
  request.set_page_size(10);
  std::set<std::string> ids;
  for (const int size : {10, 10, 5}) {
    const v1::ListSamplesResponse page =
        service_.ListSamples(request, {}).value();
    EXPECT_EQ(page.samples_size(), size);
    for (const v1::Sample& sample : page.samples()) ids.insert(sample.id());
    request.set_page_token(page.next_page_token());
  }
  EXPECT_EQ(ids.size(), 25);
  EXPECT_EQ(request.page_token(), "");

  ASSERT_THAT(Create("t", CustomSpec(2, 1)), IsOk());
  v1::ListSessionsRequest sessions;
  sessions.set_page_size(1);
  sessions.set_page_token(
      service_.ListSessions(sessions, {})->next_page_token());
  EXPECT_EQ(service_.ListSessions(sessions, {})->sessions(0).name(), "t");
}

}  // namespace

}  // namespace bezmap
