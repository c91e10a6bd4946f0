#ifndef BEZMAP_SERVER_CALLS_SERVICE_H_
#define BEZMAP_SERVER_CALLS_SERVICE_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "proto/api.h"
#include "server/session/background.h"
#include "server/session/session.h"
#include "server/session/session_cache.h"
#include "server/store/store.h"

namespace bezmap {

// Answers the API in this process. It knows nothing of gRPC or HTTP, and loads
// no session until a call or a fit needs it.
class Service final : public Api {
 public:
  explicit Service(std::unique_ptr<Store> store, ServiceOptions options = {});

  Metrics& metrics() { return context_.metrics; }

  // Makes calls that wait fail with the first reason, now and from now on.
  void Stop(const absl::Status& reason =
                absl::UnavailableError("the server is stopping"));

  // As in rounds.h, for a run in this process.
  absl::Status Interrupt(const std::string& name);

  BEZMAP_FOR_EACH_UNARY_CALL(BEZMAP_OVERRIDE_CALL)
  BEZMAP_FOR_EACH_STREAMED_CALL(BEZMAP_OVERRIDE_STREAMED_CALL)
  absl::StatusOr<v1::UploadDataResponse> UploadData(
      absl::string_view content, const Caller& caller) override;
  // The same, without ever holding all of it.
  absl::StatusOr<v1::UploadDataResponse> UploadPieces(const PieceSource& next);
  absl::StatusOr<v1::Session> ImportMap(const std::string& name,
                                        absl::string_view content,
                                        const Caller& caller) override;

 private:
  // Every call that names a session finds it through one of these, which hold
  // it to the caller's prefix and to its pinned uid. Only the first follows an
  // alias.
  absl::StatusOr<std::shared_ptr<Session>> FindToRead(const std::string& name,
                                                      const Caller& caller);
  absl::StatusOr<std::shared_ptr<Session>> FindToChange(const std::string& name,
                                                        const Caller& caller);

  absl::Status Create(const std::string& name, const Spec& spec, State state);
  absl::Status AddSummary(const std::string& name, const Caller& caller,
                          v1::SessionSpec& spec);
  // Leases from the first session that has a task for the worker.
  absl::Status TryLease(const v1::LeaseTasksRequest& request,
                        const Caller& caller, v1::LeaseTasksResponse& response);
  // The same caller, who also stops waiting when the service stops.
  Caller UntilStopped(const Caller& caller) const;

  ServiceContext context_;
  std::once_flag stopping_;
  absl::Status stop_reason_;  // Set before the next.
  std::atomic<bool> stopped_ = false;
  // Held to summarize a new session's data, which takes much time and memory.
  std::timed_mutex summary_mutex_;
  SessionCache sessions_;
  Background background_;  // Last, so that it stops first.
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_CALLS_SERVICE_H_
