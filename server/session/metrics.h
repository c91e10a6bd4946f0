#ifndef BEZMAP_SERVER_SESSION_METRICS_H_
#define BEZMAP_SERVER_SESSION_METRICS_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "proto/api.h"

namespace bezmap {

// What a server counts for Prometheus. Thread-safe.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  void CountCall(const std::string& method, absl::StatusCode code,
                 double seconds);
  void CountFit(bool stored, double seconds);
  void CountExpiredLeases(int count);
  void SetLoadedSessions(size_t count);

  // All of that, and the state of the sessions that `caller` may see, in
  // Prometheus's text format.
  absl::StatusOr<std::string> Scrape(Api& api, const Caller& caller) const;

 private:
  struct Families;
  const std::unique_ptr<Families> families_;
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SESSION_METRICS_H_
