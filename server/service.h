#ifndef BEZMAP_SERVER_SERVICE_H_
#define BEZMAP_SERVER_SERVICE_H_

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <vector>

#include "proto/api.h"
#include "server/refitter.h"
#include "server/session.h"
#include "server/store.h"

namespace bezmap {

// Answers the API in this process. It knows nothing of gRPC.
class Service final : public Api {
 public:
  explicit Service(std::unique_ptr<Store> store, LeaseOptions leases = {});

  // Takes up the sessions in the store. Call it once, before anything else.
  absl::Status Resume();

  // Serves a map file as a finished session, without storing it.
  absl::Status Import(const std::string& name, absl::string_view map_file);

  // Makes calls that wait return Unavailable, now and from now on.
  void Stop();

  BEZMAP_FOR_EACH_UNARY_CALL(BEZMAP_OVERRIDE_CALL)
  absl::Status WatchSession(const v1::WatchSessionRequest& request,
                            const Caller& caller,
                            const Sink<v1::SessionStatus>& sink) override;
  absl::StatusOr<v1::UploadDataResponse> UploadData(
      absl::string_view content) override;
  absl::Status DownloadData(const v1::DownloadDataRequest& request,
                            const Sink<v1::Chunk>& sink) override;
  absl::Status ExportMap(const v1::ExportMapRequest& request,
                         const Sink<v1::Chunk>& sink) override;

 private:
  absl::StatusOr<std::shared_ptr<Session>> Find(const std::string& name) const;
  absl::StatusOr<std::shared_ptr<Session>> Add(StoredSession stored);
  // The sessions that a lease may come from, in the order to try them.
  absl::StatusOr<std::vector<std::shared_ptr<Session>>> Candidates(
      const v1::LeaseTasksRequest& request);
  // Fails if a call should stop waiting.
  absl::Status CheckWanted(const Caller& caller) const;
  // The same caller, who also leaves when the service stops.
  Caller UntilStopped(const Caller& caller) const;
  void AnnounceTasks();

  const std::unique_ptr<Store> store_;
  const LeaseOptions leases_;
  std::atomic<bool> stopped_ = false;
  std::atomic<size_t> turn_ = 0;

  std::mutex tasks_mutex_;
  std::condition_variable tasks_announced_;
  uint64_t announcements_ = 0;  // Guarded by tasks_mutex_.

  // Held while a session is created or deleted. Taken before sessions_mutex_.
  std::mutex roster_mutex_;
  mutable std::shared_mutex sessions_mutex_;
  // By name. Guarded by sessions_mutex_.
  std::map<std::string, std::shared_ptr<Session>> sessions_;

  Refitter refitter_;  // Last, so that it stops first.
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SERVICE_H_
