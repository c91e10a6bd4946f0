#include "server/session.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/status.h"
#include "proto/answers.h"
#include "proto/fields.h"
#include "proto/map_file.h"
#include "proto/records.h"
#include "proto/samples.h"

namespace bezmap {
namespace {

// A page stays under gRPC's default limit, unless one sample alone exceeds it.
constexpr size_t kPageBytes = size_t{3} << 20U;

v1::StateRecord ToRecord(const Session::State& state) {
  v1::StateRecord record;
  *record.mutable_plan() = ToRecord(state.plan);
  record.set_first_task(state.first_task);
  record.set_map_version(state.map_version);
  record.set_error(state.error);
  *record.mutable_selected() = state.selected;
  record.set_fitted_unrequested(state.fitted_unrequested);
  record.set_stale(state.stale);
  record.set_notice(state.notice);
  return record;
}

Session::State StateOf(const v1::StateRecord& record) {
  return {FromRecord(record.plan()),   record.first_task(), nullptr,
          record.map_version(),        record.error(),      record.selected(),
          record.fitted_unrequested(), record.stale(),      record.notice()};
}

}  // namespace

v1::StateRecord Session::FirstState(const Spec& spec) {
  return ToRecord(State{Planner(spec.problem, spec.settings).Start()});
}

Session::Session(const StoredSession& stored, Spec spec, Store& store,
                 const LeaseOptions& leases,
                 const std::function<void()>& on_tasks)
    : name_(stored.name),
      uid_(stored.uid),
      spec_(std::move(spec)),
      store_(store),
      on_tasks_(on_tasks),
      dispatcher_(stored.uid, leases, on_tasks) {}

absl::StatusOr<std::shared_ptr<Session>> Session::Restore(
    StoredSession stored, Store& store, const LeaseOptions& leases,
    const std::function<void()>& on_tasks) {
  BEZMAP_ASSIGN_OR_RETURN(Spec spec, ParseSpec(std::move(stored.spec)));
  State state = StateOf(stored.state);
  if (stored.map) {
    BEZMAP_ASSIGN_OR_RETURN(state.map, FromProto(*stored.map, spec.problem));
  }
  auto session = std::make_shared<Session>(stored, std::move(spec), store,
                                           leases, on_tasks);
  const std::scoped_lock lock(session->mutex_);
  for (const v1::SampleRecord& record : stored.samples) {
    auto sample = std::make_shared<Sample>(FromRecord(record));
    session->Count(*sample, 1);
    session->samples_[record.sample().id()] = std::move(sample);
  }
  session->Adopt(std::move(state));
  return session;
}

void Session::Count(const Sample& sample, int change) {
  if (sample.task.role != Role::kSelection) map_samples_ += change;
  if (sample.task.role == Role::kUnrequested) unrequested_ += change;
}

void Session::Adopt(State state) {
  // Tasks that were offered before are solved, given up or still on offer.
  const int64_t offered =
      state_ ? state_->first_task + std::ssize(state_->plan.tasks) : 0;
  for (int64_t number = state.first_task; const Task& task : state.plan.tasks) {
    if (number >= offered && !samples_.contains(dispatcher_.IdOf(number))) {
      dispatcher_.Open(number, task);
    }
    ++number;
  }
  state_ = std::make_shared<State>(std::move(state));
  changed_.notify_all();
  on_tasks_();
}

std::shared_ptr<const Session::State> Session::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

v1::SessionStatus Session::StatusOf(const State& state) const {
  v1::SessionStatus status;
  status.set_phase(ToProto(state.plan.phase));
  status.set_stop_reason(ToProto(state.plan.stop_reason));
  status.set_converged(state.plan.stop_reason == StopReason::kConverged &&
                       state.error <= spec_.settings.tolerance);
  if (std::isfinite(state.error)) status.set_error(state.error);
  status.set_map_version(state.map_version);
  if (state.map) {
    const std::shared_ptr<const Mesh>& mesh = state.map->mesh;
    status.set_cells(
        mesh ? static_cast<int>(mesh->cells().size() - mesh->cuts().size())
             : 1);
    status.set_degree(state.map->net.basis.degree());
  }
  status.set_open_tasks(dispatcher_.CountUnsolved());
  status.set_workers(dispatcher_.CountWorkers());
  status.set_notice(state.notice);
  if (const std::string failure = dispatcher_.last_failure();
      !failure.empty() && state.notice.empty() &&
      state.plan.phase != Phase::kFinished) {
    status.set_notice("a task failed: " + failure);
  }
  *status.mutable_selected() = state.selected;
  const std::scoped_lock lock(mutex_);
  status.set_samples(map_samples_);
  if (!store_failure_.ok())
    status.set_notice(std::string(store_failure_.message()));
  return status;
}

const Task* Session::FindTask(const std::string& id) const {
  const int64_t index =
      dispatcher_.NumberOf(id).value_or(-1) - state_->first_task;
  const std::vector<Task>& tasks = state_->plan.tasks;
  return index >= 0 && index < std::ssize(tasks) ? &tasks[index] : nullptr;
}

absl::StatusOr<Task> Session::TaskFor(const v1::Sample& sample) const {
  if (const Task* task = FindTask(sample.id())) {
    // A client in another language may have passed the weight through floats.
    if ((task->weight - ViewOf(sample.weight())).lpNorm<Eigen::Infinity>() >
        1e-6) {
      return Invalid("weight is not the weight of the task ", sample.id());
    }
    return *task;
  }
  // A task that an earlier round gave up on still makes a useful sample.
  if (Dispatcher::IsTaskId(sample.id()) &&
      dispatcher_.NumberOf(sample.id()).value_or(state_->first_task) >=
          state_->first_task) {
    return NotReady("this session issued no task ", sample.id());
  }
  return Task{.round = state_->plan.round};
}

absl::StatusOr<v1::SubmitSamplesResponse> Session::Submit(
    const v1::SubmitSamplesRequest& request) {
  if (request.data_version() != spec_.message.data_version()) {
    return NotReady("the samples are for the data '", request.data_version(),
                    "' but the session is for '", spec_.message.data_version(),
                    "'");
  }
  std::vector<std::string> ids;
  for (const v1::Sample& sample : request.samples()) {
    BEZMAP_RETURN_IF_ERROR(
        At(CheckSample(*spec_.problem, sample), "samples[", ids.size(), "]"));
    ids.push_back(IdOf(sample));
  }

  v1::SubmitSamplesResponse response;
  SampleMap fresh;
  std::unique_lock lock(mutex_);
  // A copy of a sample in flight is acknowledged only once that one is stored.
  written_.wait(lock, [&] {
    return std::ranges::none_of(
        ids, [&](const auto& id) { return being_written_.contains(id); });
  });
  for (int i = 0; i < request.samples_size(); ++i) {
    if (Dispatcher::IsExactId(ids[i])) continue;
    if (samples_.contains(ids[i]) || fresh.contains(ids[i])) {
      response.set_duplicates(response.duplicates() + 1);
      continue;
    }
    BEZMAP_ASSIGN_OR_RETURN(
        Task task, At(TaskFor(request.samples(i)), "samples[", i, "]"));
    fresh[ids[i]] = std::make_shared<Sample>(
        FromProto(request.samples(i), std::move(task)));
  }
  for (const auto& [id, sample] : fresh) being_written_.insert(id);
  lock.unlock();

  for (const v1::Sample& sample : request.samples()) {
    if (Dispatcher::IsExactId(sample.id())) dispatcher_.Deliver(sample);
  }
  if (fresh.empty()) return response;
  Change change;
  for (const auto& [id, sample] : fresh) {
    change.added_samples.push_back(ToRecord(*sample, id));
  }
  const absl::Status stored = store_.Commit(uid_, change);

  lock.lock();
  for (const auto& [id, sample] : fresh) being_written_.erase(id);
  written_.notify_all();
  BEZMAP_RETURN_IF_ERROR(stored);
  response.set_stored(static_cast<int>(fresh.size()));
  for (const auto& [id, sample] : fresh) {
    Count(*sample, 1);
    if (const auto number = dispatcher_.NumberOf(id))
      dispatcher_.MarkSolved(*number);
  }
  samples_.merge(fresh);
  return response;
}

v1::ListSamplesResponse Session::ListSamples(const std::string& after,
                                             int most) const {
  const std::scoped_lock lock(mutex_);
  v1::ListSamplesResponse page;
  size_t bytes = 0;
  for (auto next = samples_.upper_bound(after); next != samples_.end();
       ++next) {
    v1::Sample sample = ToProto(*next->second, next->first);
    bytes += sample.ByteSizeLong();
    if (page.samples_size() == most ||
        (bytes > kPageBytes && page.samples_size() > 0)) {
      page.set_next_page_token(page.samples().rbegin()->id());
      break;
    }
    *page.add_samples() = std::move(sample);
  }
  return page;
}

absl::Status Session::DeleteSample(const std::string& id) {
  const std::scoped_lock working(work_mutex_);
  std::unique_lock lock(mutex_);
  const auto found = samples_.find(id);
  if (found == samples_.end()) {
    return NotFound("session '", name_, "' has no sample '", id, "'");
  }
  const std::shared_ptr<const Sample> sample = found->second;
  const bool in_open_round = FindTask(id) != nullptr;
  State next = *state_;
  lock.unlock();
  if (!in_open_round) {
    next.stale = true;
    next.selected.Clear();
  }
  if (!in_open_round && sample->task.role != Role::kUnrequested) {
    next.plan.tasks.push_back(sample->task);
    next.plan.reopened = true;
    next.plan.phase = Phase::kRefining;
    next.plan.stop_reason = StopReason::kNone;
  }
  BEZMAP_RETURN_IF_ERROR(
      store_.Commit(uid_, {.deleted_sample = id, .state = ToRecord(next)}));
  lock.lock();
  samples_.erase(id);
  Count(*sample, -1);
  if (const auto number = dispatcher_.NumberOf(id); number && in_open_round) {
    dispatcher_.Open(*number, sample->task);
  }
  Adopt(std::move(next));
  return absl::OkStatus();
}

absl::Status Session::Delete() {
  const std::scoped_lock working(work_mutex_);
  BEZMAP_RETURN_IF_ERROR(store_.Delete(uid_));
  const std::scoped_lock lock(mutex_);
  deleted_ = true;
  changed_.notify_all();
  return absl::OkStatus();
}

bool Session::RoundIsOver() const {
  return state_->plan.phase != Phase::kFinished &&
         dispatcher_.CountUnsolved() == 0;
}

bool Session::NeedsRefit() const {
  return state_->stale || state_->fitted_unrequested != unrequested_;
}

bool Session::IsDue() const {
  const std::scoped_lock lock(mutex_);
  return !deleted_ && (RoundIsOver() || NeedsRefit());
}

Session::State Session::Fit(const State& before, bool close_round,
                            const Samples& samples) {
  if (!planner_)
    planner_ = std::make_unique<Planner>(spec_.problem, spec_.settings);
  absl::StatusOr<Progress> progress =
      close_round ? planner_->Advance(before.plan, before.map, samples)
                  : planner_->Refit(before.plan, before.map.get(), samples);
  State next = before;
  next.stale = false;
  next.notice = std::string(progress.status().message());
  if (close_round) next.first_task += std::ssize(before.plan.tasks);
  if (progress.ok()) {
    next.plan = std::move(progress->plan);
    next.selected = ToProto(progress->selection);
    if (progress->map != before.map) {
      next.map = std::move(progress->map);
      next.error = progress->error;
      ++next.map_version;
    }
  } else if (close_round) {
    ++next.plan.round;
    next.plan.tasks.clear();
    next.plan.phase = Phase::kFinished;
    next.plan.stop_reason = StopReason::kFailedSolves;
  } else if (before.stale) {
    // No map is better than one that rests on a sample known to be wrong.
    next.map = nullptr;
    next.error = kInfinity;
  }
  if (close_round && next.plan.stop_reason == StopReason::kFailedSolves) {
    if (progress.ok()) next.notice = "some weights could not be solved";
    const std::string failure = dispatcher_.last_failure();
    if (!failure.empty()) next.notice += ": " + failure;
  }
  return next;
}

absl::Status Session::Work() {
  const std::scoped_lock working(work_mutex_);
  std::unique_lock lock(mutex_);
  const bool close_round = RoundIsOver();
  if (deleted_ || !(close_round || NeedsRefit())) return absl::OkStatus();
  const std::shared_ptr<const State> before = state_;
  const int64_t unrequested = unrequested_;
  // In order of id, so that the order of arrival makes no difference.
  Samples samples;
  samples.reserve(samples_.size());
  for (const auto& [id, sample] : samples_) {
    if (close_round || sample->task.role == Role::kUnrequested ||
        FindTask(id) == nullptr) {
      samples.push_back(sample);
    }
  }
  lock.unlock();

  State next = Fit(*before, close_round, samples);
  Change change;
  if (next.map != before->map) change.map = next.map.get();
  if (change.map || !close_round) {
    next.fitted_unrequested = unrequested;
  } else {
    // A round of the selection fits nothing, so a refit may still be owed.
    next.stale = before->stale;
  }
  change.state = ToRecord(next);
  absl::Status stored = store_.Commit(uid_, change);
  lock.lock();
  store_failure_ = stored;
  if (stored.ok()) Adopt(std::move(next));
  return stored;
}

absl::StatusOr<bool> Session::Await(Clock::duration timeout,
                                    const std::function<bool()>& done) const {
  std::unique_lock lock(mutex_);
  const bool happened =
      changed_.wait_for(lock, timeout, [&] { return deleted_ || done(); });
  if (deleted_) return NotFound("session '", name_, "' has been deleted");
  return happened;
}

absl::StatusOr<bool> Session::AwaitFinish(Clock::duration timeout) const {
  return Await(timeout, [&] { return state_->plan.phase == Phase::kFinished; });
}

absl::StatusOr<bool> Session::AwaitFit(int64_t count,
                                       Clock::duration timeout) const {
  return Await(timeout, [&] {
    return !state_->stale &&
           state_->fitted_unrequested >= std::min(count, unrequested_);
  });
}

int64_t Session::CountUnrequested() const {
  const std::scoped_lock lock(mutex_);
  return unrequested_;
}

}  // namespace bezmap
