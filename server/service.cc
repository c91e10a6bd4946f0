#include "server/service.h"

#include <algorithm>
#include <random>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "core/base/parallel.h"
#include "core/base/status.h"
#include "proto/data.h"
#include "proto/digest.h"
#include "proto/fields.h"
#include "server/queries.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

using google::protobuf::Empty;

// How often a call that waits looks up.
constexpr std::chrono::milliseconds kPoll{100};
constexpr double kMaxWaitSeconds = 60;
constexpr size_t kMaxReasonBytes = 4096;
// A node's error, as a share of the map's tolerance. Audits are solved exactly,
// so whatever it adds is measured.
constexpr double kNodeAccuracy = 0.003;
// Keeps a lease and its samples under gRPC's default message limit.
constexpr Index kLeaseValues = 200'000;

absl::Status CheckName(const std::string& name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-';
  };
  if (!name.empty() && name.size() <= 128 &&
      std::ranges::all_of(name, allowed)) {
    return absl::OkStatus();
  }
  return Invalid(
      "a session's name is 1 to 128 letters, digits, '.', '_' or "
      "'-', and '",
      name, "' is not");
}

std::string NewUid() {
  std::random_device device;
  return absl::StrFormat("%08x%08x", device(), device());
}

absl::StatusOr<int> PageSize(int requested) {
  if (requested < 0) return Invalid("page_size is negative");
  return requested == 0 ? 100 : std::min(requested, 1000);
}

v1::Session Summarize(const Session& session) {
  v1::Session message;
  message.set_name(session.name());
  message.set_uid(session.uid());
  *message.mutable_status() = session.StatusOf(*session.state());
  return message;
}

v1::Session Describe(const Session& session) {
  v1::Session message = Summarize(session);
  *message.mutable_spec() = session.spec().message;
  Assign(session.spec().problem->objective_names, message.mutable_objectives());
  Assign(session.spec().problem->output_names, message.mutable_outputs());
  return message;
}

void LeaseFrom(Session& session, const v1::LeaseTasksRequest& request,
               v1::LeaseTasksResponse& response) {
  const Index most =
      std::clamp<Index>(kLeaseValues / session.spec().problem->outputs(), 1,
                        std::max(request.max_tasks(), 1));
  const std::vector<Dispatcher::Leased> leased =
      session.dispatcher().Lease(request.worker(), static_cast<int>(most));
  if (leased.empty() && request.session().empty()) return;
  const std::shared_ptr<const Session::State> state = session.state();
  response.set_session(session.name());
  response.set_session_uid(session.uid());
  response.set_finished(state->plan.phase == Phase::kFinished);
  for (const auto& [id, task] : leased) {
    v1::Task* message = response.add_tasks();
    message->set_id(id);
    message->set_cross_validate(task.cross_validate);
    if (task.role == Role::kNode && session.spec().problem->data) {
      message->set_accuracy(session.spec().settings.tolerance * kNodeAccuracy);
    }
    Assign(task.weight, message->mutable_weight());
    if (!state->map) continue;
    Assign(PredictSolutions(*state->map, task.weight.transpose()),
           message->mutable_warm_start());
  }
}

}  // namespace

Service::Service(std::unique_ptr<Store> store, LeaseOptions leases)
    : store_(std::move(store)),
      leases_(std::move(leases)),
      refitter_(std::min(CoreCount(), 8)) {}

absl::Status Service::Resume() {
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<std::string> uids,
                          store_->ListUids());
  for (const std::string& uid : uids) {
    BEZMAP_ASSIGN_OR_RETURN(StoredSession stored, store_->Load(uid));
    const std::string name = stored.name;
    BEZMAP_RETURN_IF_ERROR(
        At(Add(std::move(stored)).status(), "session ", name));
  }
  spdlog::info("resumed {} sessions", uids.size());
  return absl::OkStatus();
}

absl::Status Service::Import(const std::string& name,
                             absl::string_view map_file) {
  BEZMAP_ASSIGN_OR_RETURN(StoredSession stored, ImportMapFile(map_file));
  stored.name = name;
  stored.uid = NewUid();
  return Add(std::move(stored)).status();
}

void Service::Stop() {
  stopped_ = true;
  AnnounceTasks();
}

void Service::AnnounceTasks() {
  const std::scoped_lock lock(tasks_mutex_);
  ++announcements_;
  tasks_announced_.notify_all();
}

absl::Status Service::CheckWanted(const Caller& caller) const {
  if (stopped_) return absl::UnavailableError("the server is stopping");
  if (caller.has_left()) return absl::CancelledError("the caller has left");
  return absl::OkStatus();
}

Caller Service::UntilStopped(const Caller& caller) const {
  return {[this, &caller] { return !CheckWanted(caller).ok(); }};
}

absl::StatusOr<std::shared_ptr<Session>> Service::Find(
    const std::string& name) const {
  const std::shared_lock lock(sessions_mutex_);
  const auto found = sessions_.find(name);
  if (found == sessions_.end())
    return NotFound("there is no session '", name, "'");
  return found->second;
}

absl::StatusOr<std::shared_ptr<Session>> Service::Add(StoredSession stored) {
  BEZMAP_ASSIGN_OR_RETURN(std::shared_ptr<Session> session,
                          Session::Restore(std::move(stored), *store_, leases_,
                                           [this] { AnnounceTasks(); }));
  {
    const std::scoped_lock lock(sessions_mutex_);
    sessions_[session->name()] = session;
  }
  AnnounceTasks();
  refitter_.Schedule(session);
  return session;
}

absl::StatusOr<v1::Session> Service::CreateSession(
    const v1::CreateSessionRequest& request, const Caller& /*caller*/) {
  const std::string& name = request.session().name();
  BEZMAP_RETURN_IF_ERROR(CheckName(name));
  BEZMAP_ASSIGN_OR_RETURN(const Spec spec, ParseSpec(request.session().spec()));
  const std::scoped_lock lock(roster_mutex_);
  if (const auto existing = Find(name); existing.ok()) {
    const std::string differences =
        Differences((*existing)->spec().message, spec.message);
    if (differences.empty()) return Describe(**existing);
    return absl::AlreadyExistsError(absl::StrCat(
        "session '", name, "' exists with another spec (it differs in ",
        differences, "); delete it or pick another name"));
  }
  StoredSession stored{name, NewUid(), spec.message, Session::FirstState(spec)};
  BEZMAP_RETURN_IF_ERROR(store_->Create(stored));
  BEZMAP_ASSIGN_OR_RETURN(const auto session, Add(std::move(stored)));
  spdlog::info("session {}: created", name);
  return Describe(*session);
}

absl::StatusOr<v1::Session> Service::GetSession(
    const v1::GetSessionRequest& request, const Caller& /*caller*/) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session, Find(request.name()));
  return Describe(*session);
}

absl::StatusOr<v1::ListSessionsResponse> Service::ListSessions(
    const v1::ListSessionsRequest& request, const Caller& /*caller*/) {
  BEZMAP_ASSIGN_OR_RETURN(const int size, PageSize(request.page_size()));
  v1::ListSessionsResponse page;
  const std::shared_lock lock(sessions_mutex_);
  for (auto next = sessions_.upper_bound(request.page_token());
       next != sessions_.end(); ++next) {
    if (page.sessions_size() == size) {
      page.set_next_page_token(std::prev(next)->first);
      break;
    }
    (*page.add_sessions() = Summarize(*next->second))
        .mutable_status()
        ->clear_selected();
  }
  return page;
}

absl::StatusOr<Empty> Service::DeleteSession(
    const v1::DeleteSessionRequest& request, const Caller& /*caller*/) {
  const std::scoped_lock roster(roster_mutex_);
  BEZMAP_ASSIGN_OR_RETURN(const auto session, Find(request.name()));
  BEZMAP_RETURN_IF_ERROR(session->Delete());
  const std::scoped_lock lock(sessions_mutex_);
  sessions_.erase(request.name());
  spdlog::info("session {}: deleted", request.name());
  return Empty();
}

absl::Status Service::WatchSession(const v1::WatchSessionRequest& request,
                                   const Caller& caller,
                                   const Sink<v1::SessionStatus>& sink) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session, Find(request.name()));
  for (std::string sent;;) {
    const v1::SessionStatus status = session->StatusOf(*session->state());
    const bool changed =
        std::exchange(sent, status.SerializeAsString()) != sent;
    if ((changed && !sink(status)) || status.phase() == v1::PHASE_FINISHED) {
      return absl::OkStatus();
    }
    BEZMAP_RETURN_IF_ERROR(CheckWanted(caller));
    BEZMAP_RETURN_IF_ERROR(session->AwaitFinish(kPoll).status());
  }
}

absl::StatusOr<v1::UploadDataResponse> Service::UploadData(
    absl::string_view content) {
  BEZMAP_RETURN_IF_ERROR(CheckEncodedData(content));
  v1::UploadDataResponse response;
  response.set_data_version(HexSha256({content}));
  BEZMAP_RETURN_IF_ERROR(store_->PutData(response.data_version(), content));
  return response;
}

absl::Status Service::DownloadData(const v1::DownloadDataRequest& request,
                                   const Sink<v1::Chunk>& sink) {
  return store_->ReadData(request.data_version(), sink);
}

absl::StatusOr<std::vector<std::shared_ptr<Session>>> Service::Candidates(
    const v1::LeaseTasksRequest& request) {
  std::vector<std::shared_ptr<Session>> candidates;
  if (!request.session().empty()) {
    BEZMAP_ASSIGN_OR_RETURN(candidates.emplace_back(), Find(request.session()));
  } else {
    const std::shared_lock lock(sessions_mutex_);
    for (const auto& [name, session] : sessions_) {
      if (session->spec().message.has_builtin()) candidates.push_back(session);
    }
  }
  std::erase_if(candidates, [&](const auto& session) {
    return std::ranges::count(request.skip_sessions(), session->uid()) > 0;
  });
  if (candidates.size() > 1) {
    const auto first = static_cast<Index>(turn_++ % candidates.size());
    std::ranges::rotate(candidates, candidates.begin() + first);
  }
  return candidates;
}

absl::StatusOr<v1::LeaseTasksResponse> Service::LeaseTasks(
    const v1::LeaseTasksRequest& request, const Caller& caller) {
  if (request.worker().empty()) return Invalid("worker is empty");
  if (request.max_tasks() < 0) return Invalid("max_tasks is negative");
  if (!(request.wait_seconds() >= 0 &&
        request.wait_seconds() <= kMaxWaitSeconds)) {
    return Invalid("wait_seconds is ", request.wait_seconds(),
                   " but must be 0 to ", kMaxWaitSeconds);
  }
  const auto deadline =
      Clock::now() + std::chrono::duration<double>(request.wait_seconds());
  v1::LeaseTasksResponse response;
  response.set_lease_seconds(
      std::chrono::duration<double>(leases_.duration).count());
  std::unique_lock lock(tasks_mutex_);
  while (true) {
    const uint64_t seen = announcements_;
    lock.unlock();
    BEZMAP_RETURN_IF_ERROR(CheckWanted(caller));
    BEZMAP_ASSIGN_OR_RETURN(const auto candidates, Candidates(request));
    for (const std::shared_ptr<Session>& session : candidates) {
      LeaseFrom(*session, request, response);
      if (!response.tasks().empty()) return response;
      // Giving up on a lost task may have ended the round.
      refitter_.Schedule(session);
    }
    if (Clock::now() >= deadline) return response;
    lock.lock();
    tasks_announced_.wait_for(lock, kPoll,
                              [&] { return announcements_ != seen; });
  }
}

absl::StatusOr<v1::RenewLeasesResponse> Service::RenewLeases(
    const v1::RenewLeasesRequest& request, const Caller& /*caller*/) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session, Find(request.session()));
  return session->dispatcher().Renew(request);
}

absl::StatusOr<Empty> Service::FailTasks(const v1::FailTasksRequest& request,
                                         const Caller& /*caller*/) {
  if (request.reason().size() > kMaxReasonBytes) {
    return Invalid("reason is longer than ", kMaxReasonBytes, " bytes");
  }
  BEZMAP_ASSIGN_OR_RETURN(const auto session, Find(request.session()));
  session->dispatcher().Fail(request);
  if (!request.reason().empty()) {
    spdlog::warn("session {}: a worker gave back {} tasks: {}", session->name(),
                 request.task_ids_size(),
                 absl::Utf8SafeCEscape(request.reason()));
  }
  refitter_.Schedule(session);
  return Empty();
}

absl::StatusOr<v1::SubmitSamplesResponse> Service::SubmitSamples(
    const v1::SubmitSamplesRequest& request, const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session, Find(request.session()));
  BEZMAP_ASSIGN_OR_RETURN(v1::SubmitSamplesResponse response,
                          session->Submit(request));
  refitter_.Schedule(session);
  const int64_t count = session->CountUnrequested();
  for (bool fitted = !request.await_refit(); !fitted;) {
    BEZMAP_RETURN_IF_ERROR(CheckWanted(caller));
    BEZMAP_ASSIGN_OR_RETURN(fitted, session->AwaitFit(count, kPoll));
  }
  return response;
}

absl::StatusOr<v1::ListSamplesResponse> Service::ListSamples(
    const v1::ListSamplesRequest& request, const Caller& /*caller*/) {
  BEZMAP_ASSIGN_OR_RETURN(const int size, PageSize(request.page_size()));
  BEZMAP_ASSIGN_OR_RETURN(const auto session, Find(request.session()));
  return session->ListSamples(request.page_token(), size);
}

absl::StatusOr<Empty> Service::DeleteSample(
    const v1::DeleteSampleRequest& request, const Caller& /*caller*/) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session, Find(request.session()));
  BEZMAP_RETURN_IF_ERROR(session->DeleteSample(request.id()));
  refitter_.Schedule(session);
  return Empty();
}

absl::StatusOr<v1::QueryResponse> Service::Query(
    const v1::QueryRequest& request, const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session, Find(request.session()));
  return AnswerQuery(*session, request, UntilStopped(caller));
}

absl::StatusOr<v1::BatchQueryResponse> Service::BatchQuery(
    const v1::BatchQueryRequest& request, const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session, Find(request.session()));
  return AnswerBatch(*session, request, UntilStopped(caller));
}

absl::StatusOr<v1::QueryResponse> Service::SelectModel(
    const v1::SelectModelRequest& request, const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session, Find(request.session()));
  return AnswerSelection(*session, request, UntilStopped(caller));
}

absl::StatusOr<v1::QueryResponse> Service::FindTradeOff(
    const v1::FindTradeOffRequest& request, const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session, Find(request.session()));
  return AnswerTradeOff(*session, request, UntilStopped(caller));
}

absl::Status Service::ExportMap(const v1::ExportMapRequest& request,
                                const Sink<v1::Chunk>& sink) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session, Find(request.session()));
  BEZMAP_ASSIGN_OR_RETURN(const std::string content, ExportMapFile(*session));
  v1::Chunk chunk;
  for (size_t at = 0; at < content.size(); at += kChunkBytes) {
    chunk.set_content(content.substr(at, kChunkBytes));
    if (!sink(chunk)) return absl::CancelledError("the export was cut short");
  }
  return absl::OkStatus();
}

}  // namespace bezmap
