#include "server/session/metrics.h"

#include <utility>

#include "core/base/status.h"
#include "prometheus/counter.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "prometheus/text_serializer.h"

namespace bezmap {
namespace {

using prometheus::Histogram;

const Histogram::BucketBoundaries& Seconds() {
  static const Histogram::BucketBoundaries kBounds = {
      1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 60};
  return kBounds;
}

prometheus::Family<prometheus::Gauge>& Gauges(prometheus::Registry& registry,
                                              const char* name,
                                              const char* help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry);
}

absl::Status AddSessions(Api& api, const Caller& caller,
                         prometheus::Registry& registry) {
  auto& depth = Gauges(registry, "bezmap_queue_depth",
                       "Unsolved tasks of built-in sessions that are not "
                       "paused, the same at every replica")
                    .Add({});
  auto& open = Gauges(registry, "bezmap_open_tasks",
                      "Unsolved tasks of a session's round");
  auto& samples =
      Gauges(registry, "bezmap_samples", "A session's stored samples");
  auto& workers =
      Gauges(registry, "bezmap_workers", "Workers that serve a session");
  auto& error = Gauges(registry, "bezmap_map_error",
                       "The relative error of a session's map");
  auto& converged = Gauges(registry, "bezmap_converged",
                           "1 if a session's map has converged");
  return ForEachSession(api, caller, [&](const v1::Session& session) {
    const v1::SessionStatus& status = session.status();
    const prometheus::Labels labels = {{"session", session.name()}};
    if (session.builtin() && !session.paused())
      depth.Increment(status.open_tasks());
    open.Add(labels).Set(status.open_tasks());
    samples.Add(labels).Set(static_cast<double>(status.samples()));
    workers.Add(labels).Set(status.workers());
    converged.Add(labels).Set(status.converged() ? 1 : 0);
    if (status.has_error()) error.Add(labels).Set(status.error());
  });
}

}  // namespace

struct Metrics::Families {
  prometheus::Registry registry;
  prometheus::Family<Histogram>& calls = prometheus::BuildHistogram()
                                             .Name("bezmap_call_seconds")
                                             .Help("How long calls took")
                                             .Register(registry);
  prometheus::Family<Histogram>& fits = prometheus::BuildHistogram()
                                            .Name("bezmap_fit_seconds")
                                            .Help("How long fits took")
                                            .Register(registry);
  prometheus::Counter& expired = prometheus::BuildCounter()
                                     .Name("bezmap_lease_expiries_total")
                                     .Help("Tasks whose leases ran out")
                                     .Register(registry)
                                     .Add({});
  prometheus::Gauge& loaded = Gauges(registry, "bezmap_loaded_sessions",
                                     "Sessions in this server's memory")
                                  .Add({});
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}
Metrics::~Metrics() = default;

void Metrics::CountCall(const std::string& method, absl::StatusCode code,
                        double seconds) {
  families_->calls
      .Add({{"method", method}, {"code", absl::StatusCodeToString(code)}},
           Seconds())
      .Observe(seconds);
}

void Metrics::CountFit(bool stored, double seconds) {
  families_->fits.Add({{"stored", stored ? "true" : "false"}}, Seconds())
      .Observe(seconds);
}

void Metrics::CountExpiredLeases(int count) {
  families_->expired.Increment(count);
}

void Metrics::SetLoadedSessions(size_t count) {
  families_->loaded.Set(static_cast<double>(count));
}

absl::StatusOr<std::string> Metrics::Scrape(Api& api,
                                            const Caller& caller) const {
  prometheus::Registry sessions;
  const bool listed = AddSessions(api, caller, sessions).ok();
  prometheus::Registry store;
  Gauges(store, "bezmap_store_up", "1 if the store answers")
      .Add({})
      .Set(listed ? 1 : 0);
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(families_->registry.Collect()) +
         serializer.Serialize(store.Collect()) +
         (listed ? serializer.Serialize(sessions.Collect()) : "");
}

}  // namespace bezmap
