#include <future>
#include <set>

#include "client/worker.h"
#include "proto/data.h"
#include "proto/map_file.h"
#include "tests/server/calls/service_fixture.h"

namespace bezmap {
namespace {

TEST_P(ServiceTest, CreatingAgainReturnsTheSessionUnlessTheSpecDiffers) {
  v1::SessionSpec spec = CustomSession(3, 3);
  spec.set_tolerance(0.01);
  EXPECT_EQ(Create("s", spec)->uid(), service().FindSession("s")->uid());
  spec.set_seed(5);
  EXPECT_THAT(Create("s", spec), FailsWith("differs in seed"));
  EXPECT_THAT(Create("a b", spec), FailsWith("'a b' is not"));
  EXPECT_THAT(service().FindSession("t"), FailsWith("there is no session 't'"));
}

TEST_P(ServiceTest, NeverLeasesATaskToTwoWorkersAtOnce) {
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

TEST_P(ServiceTest, ReissuesALostLeaseAndAcceptsItsSampleOnce) {
  const v1::Task task = Lease("slow", 1).tasks(0);
  v1::RenewLeasesRequest renewal;
  renewal.set_session("s");
  renewal.set_worker("slow");
  renewal.add_task_ids(task.id());
  Pass(9);
  EXPECT_EQ(service().RenewLeases(renewal, {})->lost_task_ids_size(), 0);
  Pass(9);
  EXPECT_NE(Lease("other", 1).tasks(0).id(), task.id());
  Pass(2);
  EXPECT_EQ(Lease("other", 1).tasks(0).id(), task.id());
  EXPECT_EQ(service().RenewLeases(renewal, {})->lost_task_ids_size(), 1);
  EXPECT_EQ(Submit({Solve(task)})->stored(), 1);
  EXPECT_EQ(Submit({Solve(task)})->duplicates(), 1);
  EXPECT_EQ(Status().samples(), 1);
}

TEST_P(ServiceTest, GivesUpOnATaskThatKeepsFailing) {
  v1::FailTasksRequest failure;
  failure.set_session("s");
  failure.set_worker("w");
  failure.set_reason("diverged");
  failure.add_task_ids("");
  for (int i = 0; i < kMaxFailures; ++i) {
    failure.set_task_ids(0, Lease("w", 1).tasks(0).id());
    ASSERT_THAT(service().FailTasks(failure, {}), IsOk());
  }
  WorkToEnd();
  EXPECT_FALSE(Status().converged());
  EXPECT_EQ(Status().stop_reason(), v1::STOP_REASON_FAILED_SOLVES);
  EXPECT_THAT(Status().notice(), testing::HasSubstr("diverged"));
}

TEST_P(ServiceTest, GivesUpOnATaskThatKeepsKillingItsWorker) {
  const std::string id = Lease("w", 1).tasks(0).id();
  for (int i = 1; i <= kMaxLostLeases; ++i) {
    Pass(11);
    EXPECT_EQ(Lease("w", 1).tasks(0).id() == id, i < kMaxLostLeases);
  }
}

TEST_P(ServiceTest, RefusesAWholeBatchForOneBadSample) {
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
  EXPECT_THAT(service().SubmitSamples(request, {}),
              FailsWith("for the data 'other'"));
  EXPECT_EQ(Status().samples(), 0);
}

TEST_P(ServiceTest, PairsAloneGiveAMapAnErrorAndAChoice) {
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

TEST_P(ServiceTest, AContradictingSampleWithdrawsConvergenceUntilItIsDeleted) {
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

TEST_P(ServiceTest, DeletingATasksSampleIssuesTheTaskAgain) {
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

TEST_P(ServiceTest, ExactQueriesJumpTheQueueAndStoreNothing) {
  EXPECT_THAT(Query(probe_, /*exact=*/true), FailsWith("needs a worker"));
  SubmitPairs(10);
  // Every replica knows of a worker that holds a lease.
  Lease("w", 1);
  const int open_tasks = Status().open_tasks();
  ASSERT_GT(open_tasks, 1);
  v1::QueryRequest query;
  query.set_session("s");
  query.set_exact(true);
  Assign(probe_, query.mutable_weight());
  // The worker leases once, while the query waits.
  v1::LeaseTasksResponse lease;
  const Caller waiting{[&] {
    if (!lease.tasks().empty()) return absl::CancelledError("passed over");
    lease = Lease("w", 5);
    v1::Sample sample = Solve(lease.tasks(0));
    sample.set_solution(0, 7);
    return Submit({sample}).status();
  }};
  const auto response = service().Query(query, waiting);
  ASSERT_THAT(response, IsOk());
  EXPECT_TRUE(response->answer().exact());
  EXPECT_EQ(response->answer().solution(0), 7);
  ASSERT_EQ(lease.tasks_size(), 1);
  EXPECT_TRUE(ViewOf(lease.tasks(0).warm_start()).isApprox(probe_));
  EXPECT_EQ(Status().samples(), 10);
  EXPECT_EQ(Status().open_tasks(), open_tasks);
}

TEST_P(ServiceTest, AnAliasMovesWhenItsSessionConvergesAndMovesBack) {
  SubmitPairs(10);
  ASSERT_THAT(Create("t", CustomSession(3, 3)), IsOk());
  EXPECT_THAT(Point("t", /*force=*/true), FailsWith("has no map yet"));
  v1::SubmitSamplesRequest pairs;
  pairs.set_session("t");
  pairs.set_await_refit(true);
  for (int i = 0; i < 5; ++i)
    *pairs.add_samples() = Pair("", random_.OnSimplex(3));
  ASSERT_THAT(service().SubmitSamples(pairs, {}), IsOk());
  EXPECT_EQ(Point("s")->pending(), "s");
  EXPECT_THAT(service().FindSession("live"), FailsWith("until 's' converges"));
  ASSERT_THAT(Point("t", /*force=*/true), IsOk());
  ASSERT_THAT(Point("s"), IsOk());
  EXPECT_EQ(service().FindSession("live")->name(), "t");
  WorkToEnd();
  EXPECT_EQ(service().FindSession("live")->name(), "s");

  pairs.set_session("live");
  EXPECT_THAT(service().SubmitSamples(pairs, {}),
              FailsWith("only for reading"));
  EXPECT_THAT(Create("live", CustomSession(3, 3)), FailsWith("is taken"));
  v1::DeleteSessionRequest deletion;
  deletion.set_name("s");
  EXPECT_THAT(service().DeleteSession(deletion, {}),
              FailsWith("'live' points to this session"));
  EXPECT_EQ(Point(service().ListAliases({}, {})->aliases(0).previous(), true)
                ->previous(),
            "s");
  EXPECT_THAT(service().DeleteSession(deletion, {}), IsOk());
  EXPECT_EQ(service().FindSession("live")->name(), "t");
  EXPECT_THAT(Query(probe_), FailsWith("NOT_FOUND"));
}

TEST_P(ServiceTest, APausedSessionLeasesNothingUntilItIsResumed) {
  EXPECT_TRUE(Update("paused: true")->paused());
  EXPECT_EQ(Lease("w", 1).tasks_size(), 0);
  EXPECT_FALSE(Update("paused: false")->paused());
  EXPECT_EQ(Lease("w", 1).tasks_size(), 1);
}

TEST_P(ServiceTest, AFinishedSessionGoesOnToAStricterGoal) {
  const auto work = [&] {
    while (Status().phase() != v1::PHASE_FINISHED) {
      std::vector<v1::Sample> samples;
      const v1::LeaseTasksResponse lease = Lease("w", 1000, 0.001);
      for (const v1::Task& task : lease.tasks()) {
        samples.push_back(Solve(task));
        samples.back().set_solution(0, std::sin(6 * task.weight(0)));
      }
      ASSERT_THAT(Submit(samples, /*await=*/false), IsOk());
    }
  };
  work();
  ASSERT_GT(Status().error(), 1e-3);
  EXPECT_THAT(Update("tolerance: 0.02"), FailsWith("can only go down"));
  ASSERT_THAT(Update("tolerance: 1e-3"), IsOk());
  EXPECT_FALSE(Status().converged());
  EXPECT_THAT(Query(probe_), IsOk());
  work();
  EXPECT_TRUE(Status().converged());
  EXPECT_LE(Status().error(), 1e-3);
  EXPECT_EQ(Create("s", CustomSession(3, 3))->spec().tolerance(), 1e-3);
}

TEST_P(ServiceTest, WorkersTakeSessionsInTurn) {
  const Builtin builtin = MakeBuiltin(PlantedData(30, 4, 1));
  for (const char* name : {"a", "b", "c"})
    ASSERT_THAT(Create(name, builtin.spec.message), IsOk());
  v1::LeaseTasksRequest request;
  request.set_worker("w");
  std::map<std::string, int> turns;
  for (int i = 0; i < 12; ++i, ++now_)
    ++turns[service().LeaseTasks(request, {})->session()];
  EXPECT_EQ(turns, (std::map<std::string, int>{{"a", 4}, {"b", 4}, {"c", 4}}));
  request.set_preferred_session("a");
  for (int i = 0; i < 3; ++i)
    EXPECT_EQ(service().LeaseTasks(request, {})->session(), "a");
  EXPECT_EQ(service().LeaseTasks(request, {.prefix = "c"})->session(), "c");
}

TEST_P(ServiceTest, ACallThatWaitsEndsWhenItsCallerLeaves) {
  Lease("w", 1000);
  const Caller gone{[] { return absl::CancelledError("gone"); }};
  v1::QueryRequest query;
  query.set_session("s");
  query.set_exact(true);
  Assign(probe_, query.mutable_weight());
  EXPECT_THAT(service().Query(query, gone), FailsWith("gone"));
  EXPECT_EQ(Lease("w", 1).tasks_size(), 0);
  v1::WatchSessionRequest watch;
  watch.set_name("s");
  EXPECT_THAT(
      service().WatchSession(watch, gone, [](const auto&) { return true; }),
      FailsWith("gone"));
}

TEST_P(ServiceTest, ManyWorkersAndReadersGiveOneWorkersMap) {
  const auto map_of = [&](const std::string& name, int workers) {
    const Builtin builtin = MakeBuiltin(PlantedData(40, 5, 2));
    EXPECT_THAT(Create(name, builtin.spec.message), IsOk());
    const std::jthread reader([&](const std::stop_token& stop) {
      for (; !stop.stop_requested();
           std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
        EXPECT_THAT(service().FindSession(name), IsOk());
        EXPECT_THAT(service().ListSessions({}, {}), IsOk());
      }
    });
    const auto solver = [&](const v1::Session& /*session*/) {
      return builtin.regression;
    };
    const auto work = [&] {
      return RunWorker(service(), {name, workers, true}, solver, {});
    };
    auto other = std::async(std::launch::async, work);
    EXPECT_THAT(work(), IsOk());
    EXPECT_THAT(other.get(), IsOk());
    v1::ExportMapRequest request;
    request.set_session(name);
    std::string content;
    EXPECT_THAT(service().ExportMap(request, {}, AppendTo(content)), IsOk());
    v1::MapFile file = DecodeMapFile(content).value();
    file.mutable_spec()->clear_provenance();
    return file.SerializeAsString();
  };
  EXPECT_TRUE(map_of("few", 1) == map_of("many", 6));
}

TEST_P(ServiceTest, PagesCoverEverythingOnce) {
  SubmitPairs(25);
  v1::ListSamplesRequest request;
  request.set_session("s");
  request.set_page_size(10);
  std::set<std::string> ids;
  for (const int size : {10, 10, 5}) {
    const v1::ListSamplesResponse page =
        service().ListSamples(request, {}).value();
    EXPECT_EQ(page.samples_size(), size);
    for (const v1::Sample& sample : page.samples()) ids.insert(sample.id());
    request.set_page_token(page.next_page_token());
  }
  EXPECT_EQ(ids.size(), 25);
  EXPECT_EQ(request.page_token(), "");

  ASSERT_THAT(Create("t", CustomSession(2, 1)), IsOk());
  v1::ListSessionsRequest sessions;
  sessions.set_page_size(1);
  sessions.set_page_token(
      service().ListSessions(sessions, {})->next_page_token());
  EXPECT_EQ(service().ListSessions(sessions, {})->sessions(0).name(), "t");
}

TEST_P(ServiceTest, CreatingAgainDoesNotSummarizeTheDataAgain) {
  const Dataset data = PlantedData(40, 3, 1);
  v1::CreateSessionRequest request;
  v1::SessionSpec& spec = *request.mutable_session()->mutable_spec();
  spec.set_data_version(
      service().UploadData(EncodeData(data), {})->data_version());
  v1::BuiltinProblem& problem = *spec.mutable_builtin();
  problem = MakeBuiltin(data).spec.message.builtin();
  problem.clear_summary();
  problem.clear_stays_with_workers();
  problem.set_family(v1::BuiltinProblem::FAMILY_HUBER);
  const Caller without_room{
      .reserve = [](size_t /*bytes*/) { return Invalid("no room"); }};
  for (const auto& [name, delta] : {std::pair("estimated", 0), {"given", 2}}) {
    request.mutable_session()->set_name(name);
    problem.set_huber_delta(delta);
    EXPECT_FALSE(service().CreateSession(request, without_room).ok());
    ASSERT_THAT(service().CreateSession(request, {}), IsOk());
    EXPECT_THAT(service().CreateSession(request, without_room), IsOk());
  }
  problem.clear_huber_delta();
  EXPECT_TRUE(absl::IsAlreadyExists(Create("given", spec).status()));
}

INSTANTIATE_TEST_SUITE_P(All, ServiceTest,
                         testing::Values("memory", "sqlite", "postgres"),
                         NameOfStore);

}  // namespace

}  // namespace bezmap
