// The calls of workers and of those who query. service.cc has the rest.
#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "core/base/status.h"
#include "server/calls/leases.h"
#include "server/calls/queries.h"
#include "server/calls/samples.h"
#include "server/calls/service.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

using google::protobuf::Empty;

// A waiting call holds a thread.
constexpr double kMaxWaitSeconds = 60;
// These bound what a worker can put into a ledger or a roster.
constexpr size_t kMaxWorkerBytes = 256;
constexpr size_t kMaxReasonBytes = 4096;
constexpr int kMaxListed = 10'000;
constexpr size_t kMaxBytesPerUid = 32;
// Sessions to try for one lease, in case other workers empty the first.
constexpr int kOffers = 4;

absl::Status Check(const v1::LeaseTasksRequest& request) {
  if (request.worker().empty() || request.worker().size() > kMaxWorkerBytes) {
    return Invalid("worker must have 1 to ", kMaxWorkerBytes, " bytes");
  }
  if (request.max_tasks() < 0) return Invalid("max_tasks is negative");
  if (request.ByteSizeLong() > kMaxBytesPerUid * kMaxListed)
    return Invalid("skip_sessions is too long");
  if (request.wait_seconds() >= 0 && request.wait_seconds() <= kMaxWaitSeconds)
    return absl::OkStatus();
  return Invalid("wait_seconds is ", request.wait_seconds(),
                 " but must be 0 to ", kMaxWaitSeconds);
}

absl::Status CheckIds(
    const google::protobuf::RepeatedPtrField<std::string>& ids) {
  return ids.size() <= kMaxListed
             ? absl::OkStatus()
             : Invalid("there are more than ", kMaxListed, " task_ids");
}

}  // namespace

absl::Status Service::TryLease(const v1::LeaseTasksRequest& request,
                               const Caller& caller,
                               v1::LeaseTasksResponse& response) {
  std::vector<SessionEntry> entries;
  if (!request.session().empty()) {
    BEZMAP_ASSIGN_OR_RETURN(const auto session,
                            FindToChange(request.session(), caller));
    BEZMAP_ASSIGN_OR_RETURN(entries.emplace_back(), session->ReadEntry());
  } else {
    BEZMAP_ASSIGN_OR_RETURN(
        entries,
        context_.store->ListOffering(
            caller.prefix, context_.clock.Now(),
            kOffers + request.skip_sessions_size() + context_.troubles.size()));
    if (request.preferred_session().starts_with(caller.prefix) &&
        !request.preferred_session().empty()) {
      const absl::StatusOr<SessionEntry> preferred =
          context_.store->Find(request.preferred_session());
      if (preferred.ok() && preferred->ledger.builtin() &&
          preferred->name == request.preferred_session()) {
        entries.insert(entries.begin(), *preferred);
      }
    }
  }
  const Millis now = context_.clock.Now();
  context_.roster.Note(request, caller.prefix, now);
  for (const SessionEntry& entry : entries) {
    if (std::ranges::contains(request.skip_sessions(), entry.uid)) continue;
    if (!entry.damage.ok() || OfferTime(entry.ledger) <= now) {
      const auto session = sessions_.Load(entry);
      const absl::Status leased =
          session.ok() ? LeaseFrom(**session, entry, request, response)
                       : session.status();
      // One damaged session must not keep a worker from the others.
      const bool skip = absl::IsNotFound(leased) ||
                        (absl::IsDataLoss(leased) && request.session().empty());
      if (!skip) BEZMAP_RETURN_IF_ERROR(leased);
    }
    if (response.tasks().empty() && request.session().empty()) continue;
    if (!response.tasks().empty())
      context_.roster.NoteBusy(request, entry.name);
    response.set_session(entry.name);
    response.set_session_uid(entry.uid);
    response.set_finished(entry.ledger.summary().phase() == v1::PHASE_FINISHED);
    break;
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::LeaseTasksResponse> Service::LeaseTasks(
    const v1::LeaseTasksRequest& request, const Caller& caller) {
  BEZMAP_RETURN_IF_ERROR(Check(request));
  const auto deadline = std::chrono::steady_clock::now() +
                        std::chrono::duration<double>(request.wait_seconds());
  v1::LeaseTasksResponse response;
  response.set_lease_seconds(static_cast<double>(context_.options.lease) /
                             1000);
  while (true) {
    const uint64_t seen = context_.tasks.count();
    if (absl::Status waiting = UntilStopped(caller).CheckWaiting();
        !waiting.ok()) {
      // A worker that waits for the end must hear of it from this server.
      const auto session = FindToChange(request.session(), caller);
      if (!session.ok() ||
          (*session)->state()->plan.phase != Phase::kFinished ||
          !request.until_finished())
        return waiting;
      response.set_finished(true);
      return response;
    }
    BEZMAP_RETURN_IF_ERROR(TryLease(request, caller, response));
    if (!response.tasks().empty() ||
        (response.finished() && request.until_finished()) ||
        std::chrono::steady_clock::now() >= deadline)
      return response;
    context_.tasks.Await(seen);
  }
}

absl::StatusOr<v1::RenewLeasesResponse> Service::RenewLeases(
    const v1::RenewLeasesRequest& request, const Caller& caller) {
  BEZMAP_RETURN_IF_ERROR(CheckIds(request.task_ids()));
  BEZMAP_ASSIGN_OR_RETURN(const auto session,
                          FindToChange(request.session(), caller));
  return RenewLeasesOf(*session, request);
}

absl::StatusOr<Empty> Service::FailTasks(const v1::FailTasksRequest& request,
                                         const Caller& caller) {
  BEZMAP_RETURN_IF_ERROR(CheckIds(request.task_ids()));
  if (request.reason().size() > kMaxReasonBytes)
    return Invalid("reason is longer than ", kMaxReasonBytes, " bytes");
  BEZMAP_ASSIGN_OR_RETURN(const auto session,
                          FindToChange(request.session(), caller));
  BEZMAP_RETURN_IF_ERROR(FailTasksOf(*session, request));
  if (!request.reason().empty()) {
    spdlog::warn("session {}: a worker gave back {} tasks: {}", session->name(),
                 request.task_ids_size(),
                 absl::Utf8SafeCEscape(request.reason()));
  }
  return Empty();
}

absl::StatusOr<v1::SubmitSamplesResponse> Service::SubmitSamples(
    const v1::SubmitSamplesRequest& request, const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session,
                          FindToChange(request.session(), caller));
  return Submit(*session, request, UntilStopped(caller));
}

absl::StatusOr<v1::ListSamplesResponse> Service::ListSamples(
    const v1::ListSamplesRequest& request, const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const int size, PageSize(request.page_size()));
  BEZMAP_ASSIGN_OR_RETURN(const auto session,
                          FindToRead(request.session(), caller));
  return ListSamplesOf(*session, request.page_token(), size);
}

absl::StatusOr<Empty> Service::DeleteSample(
    const v1::DeleteSampleRequest& request, const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session,
                          FindToChange(request.session(), caller));
  BEZMAP_RETURN_IF_ERROR(DeleteSampleOf(*session, request.id()));
  return Empty();
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define BEZMAP_ANSWER_CALL(Method, Response)                                   \
  absl::StatusOr<Response> Service::Method(const v1::Method##Request& request, \
                                           const Caller& caller) {             \
    BEZMAP_ASSIGN_OR_RETURN(const auto session,                                \
                            FindToRead(request.session(), caller));            \
    context_.last_query = context_.clock.Now();                                \
    return Respond(*session, request, UntilStopped(caller));                   \
  }
// NOLINTEND(bugprone-macro-parentheses)
BEZMAP_FOR_EACH_QUERY(BEZMAP_ANSWER_CALL)
#undef BEZMAP_ANSWER_CALL

}  // namespace bezmap
