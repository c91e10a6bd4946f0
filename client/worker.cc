#include "client/worker.h"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <list>
#include <map>
#include <random>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/lease_keeper.h"
#include "client/persist.h"
#include "client/training_data.h"
#include "core/base/catching.h"
#include "core/base/mutex.h"
#include "core/base/status.h"
#include "proto/data.h"
#include "proto/digest.h"
#include "proto/fields.h"
#include "proto/problem.h"
#include "proto/samples.h"
#include "proto/session_name.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// A batch is sized to take about this long: enough to pay for its two calls.
constexpr Seconds kBatchTime{0.2};
// A worker that dies then holds up no more than this many tasks.
constexpr int kMaxBatch = 64;
// Each holds a copy of its session's data.
constexpr size_t kCachedSolvers = 4;

// The longest wait for a lease or a server, and so for a stop to be noticed.
constexpr Seconds kMaxWait{0.5};
constexpr Seconds kFirstRetry{0.02};
// Loading data should take no more than a tenth of a worker's time. So it stays
// with a session, or away from damaged data, this many times as long.
constexpr int kTimePerLoad = 10;
constexpr std::chrono::seconds kLeastRest{2};

std::string SessionOf(const v1::LeaseTasksResponse& lease) {
  return Pinned(lease.session(), lease.session_uid());
}

bool IsGone(const absl::Status& status) {
  return absl::IsNotFound(status) || absl::IsAborted(status);
}

bool IsTransient(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsCancelled(status) ||
         absl::IsResourceExhausted(status) || absl::IsDeadlineExceeded(status);
}

// What a worker's threads share.
class Worker {
 public:
  Worker(Api& api, const WorkerOptions& options, const SolverSource& source)
      : api_(api), options_(options), source_(source) {}

  void Stop() { stop_.request_stop(); }

  absl::Status RunThread(const std::string& name) {
    LeaseKeeper keeper(api_);
    v1::LeaseTasksRequest request;
    request.set_session(options_.session);
    request.set_worker(name);
    request.set_wait_seconds(kMaxWait.count());
    request.set_max_tasks(1);
    request.set_until_finished(options_.until_finished);
    while (!stop_.stop_requested()) {
      SkipUnservable(request);
      const bool pinned = !SessionName::Parse(request.session()).uid.empty();
      const absl::StatusOr<v1::LeaseTasksResponse> lease =
          Retry([&] { return api_.LeaseTasks(request, {}); },
                pinned ? IsTransient : absl::IsNotFound);
      if (!lease.ok())
        return stop_.stop_requested() ? absl::OkStatus() : lease.status();
      has_leased_ = true;
      if (options_.until_finished && !options_.session.empty() &&
          !lease->session().empty())
        request.set_session(SessionOf(*lease));
      if (lease->tasks().empty()) {
        // The server may be gone before the other threads ask.
        if (lease->finished() && options_.until_finished) Stop();
        continue;
      }
      keeper.Hold(name, *lease);
      const absl::Status status = Serve(*lease, request);
      keeper.Release();
      BEZMAP_RETURN_IF_ERROR(status);
    }
    return absl::OkStatus();
  }

 private:
  struct Solver {
    std::string session_uid;
    std::string data_version;
    std::shared_ptr<const Regression> regression;
    // Until then, loading it has not paid off.
    Clock::time_point preferred_until;
  };

  void SkipUnservable(v1::LeaseTasksRequest& request) {
    const MutexLock lock(skips_mutex_);
    request.clear_skip_sessions();
    for (const auto& [uid, until] : skipped_until_) {
      if (Clock::now() < until) request.add_skip_sessions(uid);
    }
  }

  void Skip(const v1::LeaseTasksResponse& lease, const absl::Status& reason,
            Clock::time_point until) {
    const MutexLock lock(skips_mutex_);
    if (skipped_until_.insert_or_assign(lease.session_uid(), until).second)
      spdlog::warn("skipping {}", std::string(reason.message()));
  }

  // Repeats a call until it gets past transient faults, or the worker stops.
  template <typename Call>
  std::invoke_result_t<Call> Retry(
      Call call, bool (*also)(const absl::Status&) = IsTransient) {
    const auto end = Clock::now() + kMaxAbsence;
    for (Seconds pause = kFirstRetry;; pause = std::min(2 * pause, kMaxWait)) {
      auto result = call();
      // A server may be gone for good, along with the session that has ended.
      const bool gives_up =
          options_.until_finished && has_leased_ && Clock::now() > end;
      if (stop_.stop_requested() || gives_up ||
          !(IsTransient(result.status()) || also(result.status()))) {
        if (result.ok() && waiting_.exchange(false))
          spdlog::info("back at work");
        return result;
      }
      if (!waiting_.exchange(true)) {
        spdlog::warn("waiting: {}", std::string(result.status().message()));
      }
      std::this_thread::sleep_for(pause);
    }
  }

  absl::StatusOr<Solver> SolverFor(const v1::LeaseTasksResponse& lease) {
    const MutexLock lock(solvers_mutex_);
    const auto cached =
        std::ranges::find(solvers_, lease.session_uid(), &Solver::session_uid);
    if (cached != solvers_.end()) {
      solvers_.splice(solvers_.begin(), solvers_, cached);
      return solvers_.front();
    }
    BEZMAP_ASSIGN_OR_RETURN(const v1::Session session,
                            api_.FindSession(SessionOf(lease)));
    if (!session.spec().has_builtin()) {
      return NotReady(
          "its problem is a custom one, which your own workers solve");
    }
    const auto start = Clock::now();
    BEZMAP_ASSIGN_OR_RETURN(auto regression, source_(session));
    const auto loaded = Clock::now();
    spdlog::info("solving for session {}", session.name());
    if (solvers_.size() == kCachedSolvers) solvers_.pop_back();
    return solvers_.emplace_front(Solver{
        session.uid(), session.spec().data_version(), std::move(regression),
        loaded + kTimePerLoad * (loaded - start)});
  }

  // Nothing is lost if this call fails: the leases run out instead.
  void GiveBack(const v1::LeaseTasksResponse& lease, const std::string& worker,
                int begin, int end, const absl::Status& reason,
                bool attempted) {
    v1::FailTasksRequest request;
    request.set_session(SessionOf(lease));
    request.set_worker(worker);
    for (int i = begin; i < end; ++i) request.add_task_ids(lease.tasks(i).id());
    request.set_reason(std::string(reason.message()));
    request.set_unattempted(!attempted);
    if (begin < end) api_.FailTasks(request, {}).IgnoreError();
  }

  // Solves and submits one lease, and adjusts the request for the next.
  absl::Status Serve(const v1::LeaseTasksResponse& lease,
                     v1::LeaseTasksRequest& next) {
    const int size = lease.tasks_size();
    const auto asked = Clock::now();
    const absl::StatusOr<Solver> solver =
        Catching([&] { return SolverFor(lease); });
    if (!solver.ok()) {
      absl::Status status = At(solver.status(), "session ", lease.session());
      // The server reports damage itself, until an upload mends it.
      const bool damaged = absl::IsDataLoss(status);
      // A worker that lacks the memory for the data will not find it.
      const bool transient =
          IsTransient(status) && !absl::IsResourceExhausted(status);
      GiveBack(lease, next.worker(), 0, size,
               transient || damaged ? absl::OkStatus() : solver.status(),
               /*attempted=*/false);
      if (transient) std::this_thread::sleep_for(kMaxWait);
      if (transient || IsGone(api_.FindSession(SessionOf(lease)).status()))
        return absl::OkStatus();
      if (!damaged && !options_.session.empty()) return status;
      const Clock::duration rest = std::max<Clock::duration>(
          kLeastRest, kTimePerLoad * (Clock::now() - asked));
      Skip(lease, status,
           damaged ? Clock::now() + rest : Clock::time_point::max());
      return absl::OkStatus();
    }

    v1::SubmitSamplesRequest results;
    results.set_session(SessionOf(lease));
    results.set_data_version(solver->data_version);
    const auto start = Clock::now();
    next.set_preferred_session(start < solver->preferred_until ? lease.session()
                                                               : "");
    Seconds spent{};
    int done = 0;
    // Solves vary widely, and a batch that drags on would hold up the round.
    for (; done < size && !stop_.stop_requested() && spent < 2 * kBatchTime;
         ++done) {
      const v1::Task& task = lease.tasks(done);
      const CoreClaim claim;
      absl::StatusOr<Sample> sample = Catching([&] {
        return solver->regression->Solve(
            {.weight = ViewOf(task.weight()),
             .cross_validate = task.cross_validate(),
             .needs_freedom = !task.skip_freedom(),
             .accuracy = task.accuracy()},
            ViewOf(task.warm_start()));
      });
      const Seconds before = std::exchange(spent, Clock::now() - start);
      if (sample.ok()) {
        sample->summary.seconds = (spent - before).count();
        *results.add_samples() = ToProto(*sample, task.id());
      } else {
        GiveBack(lease, next.worker(), done, done + 1, sample.status(), true);
      }
    }
    GiveBack(lease, next.worker(), done, size, absl::OkStatus(), false);
    next.set_max_tasks(static_cast<int>(std::clamp<double>(
        done * kBatchTime / (spent + Seconds(1e-6)), 1, kMaxBatch)));
    const absl::Status submitted =
        Retry([&] { return api_.SubmitSamples(results, {}); }).status();
    if (!submitted.ok()) {
      spdlog::log(
          stop_.stop_requested() ? spdlog::level::info : spdlog::level::warn,
          "samples were refused: {}", std::string(submitted.message()));
      GiveBack(lease, next.worker(), 0, done, submitted,
               !IsTransient(submitted));
    }
    return absl::OkStatus();
  }

  Api& api_;
  const WorkerOptions& options_;
  const SolverSource& source_;
  std::stop_source stop_;
  std::atomic<bool> waiting_ = false;
  std::atomic<bool> has_leased_ = false;
  Mutex skips_mutex_;
  std::map<std::string, Clock::time_point> skipped_until_
      ABSL_GUARDED_BY(skips_mutex_);
  Mutex solvers_mutex_;
  std::list<Solver> solvers_ ABSL_GUARDED_BY(solvers_mutex_);  // Latest first.
};

absl::StatusOr<Dataset> FetchData(Api& api, const v1::Session& session,
                                  const std::string& path) {
  if (!path.empty()) return ReadSessionData(path, session.spec());
  v1::DownloadDataRequest request;
  request.set_session(Pinned(session.name(), session.uid()));
  std::string content;
  BEZMAP_RETURN_IF_ERROR(api.DownloadData(request, {}, AppendTo(content)));
  if (HexSha256({content}) != session.spec().data_version())
    return absl::DataLossError("the training data was damaged on its way");
  return DecodeData(content);
}

}  // namespace

SolverSource SolverFromData(Api& api, std::string data_path) {
  return [&api, path = std::move(data_path)](const v1::Session& session)
             -> absl::StatusOr<std::shared_ptr<const Regression>> {
    const v1::SessionSpec& spec = session.spec();
    BEZMAP_ASSIGN_OR_RETURN(Dataset data, FetchData(api, session, path));
    BEZMAP_ASSIGN_OR_RETURN(const RegressionSpec options,
                            ParseRegression(spec.builtin()));
    return Regression::Create(std::move(data), options);
  };
}

absl::Status RunWorker(Api& api, const WorkerOptions& options,
                       const SolverSource& source,
                       const std::stop_token& stop) {
  BEZMAP_RETURN_IF_ERROR(CheckThreadCount(options.threads));
  Worker worker(api, options, source);
  const std::stop_callback forward(stop, [&] { worker.Stop(); });
  std::random_device device;
  std::vector<std::future<absl::Status>> threads;
  threads.reserve(options.threads);
  absl::Status status = Catching([&] {
    for (int i = 0; i < options.threads; ++i) {
      const std::string name = absl::StrFormat("%08x%08x", device(), device());
      threads.push_back(std::async(std::launch::async, [&worker, name] {
        absl::Status ended = Catching([&] { return worker.RunThread(name); });
        if (!ended.ok()) worker.Stop();
        return ended;
      }));
    }
    return absl::OkStatus();
  });
  if (!status.ok()) worker.Stop();
  for (std::future<absl::Status>& thread : threads) status.Update(thread.get());
  return status;
}

}  // namespace bezmap
