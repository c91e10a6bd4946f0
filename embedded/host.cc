#include "embedded/host.h"

#include <pthread.h>

#include <map>
#include <mutex>
#include <thread>

#include "client/worker.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

// Tasks that a parent's workers held at a fork are issued again after this
// long.
constexpr Millis kLease = 1000;

struct Running {
  std::shared_ptr<Service> service;
  std::jthread workers;
};

struct Host {
  std::mutex mutex;
  // A child leaks this, since its threads are gone and its locks may be held.
  Running* running = nullptr;
  // The service owns it, and a child's takes it over.
  Store* store = nullptr;
  std::mutex* store_mutex = nullptr;
  // By the session's name.
  std::map<std::string, std::shared_ptr<const Regression>> regressions;
};

Host& TheHost();

void BeforeFork() {
  TheHost().mutex.lock();
  if (TheHost().store != nullptr) TheHost().store_mutex->lock();
}

void AfterFork() {
  if (TheHost().store != nullptr) TheHost().store_mutex->unlock();
  TheHost().mutex.unlock();
}

Host& TheHost() {
  static Host* const kHost = [] {
    pthread_atfork(BeforeFork, AfterFork, [] {
      TheHost().running = nullptr;
      AfterFork();
    });
    return new Host;
  }();
  return *kHost;
}

absl::StatusOr<std::shared_ptr<const Regression>> RegressionOf(
    const v1::Session& session) {
  const std::lock_guard lock(TheHost().mutex);
  const auto found = TheHost().regressions.find(session.name());
  if (found == TheHost().regressions.end())
    return NotReady("its data is not in this process");
  return found->second;
}

}  // namespace

std::shared_ptr<Service> HostedService() {
  Host& host = TheHost();
  const std::lock_guard lock(host.mutex);
  if (host.running != nullptr) return host.running->service;
  if (host.store == nullptr)
    host.store = MakeMemoryStore(&host.store_mutex).release();
  const auto service = std::make_shared<Service>(
      std::unique_ptr<Store>(host.store), ServiceOptions{.lease = kLease});
  host.running = new Running{
      service, std::jthread([service](const std::stop_token& stop) {
        const absl::Status status = RunWorker(*service, {}, RegressionOf, stop);
        if (!status.ok()) service->Stop(absl::AbortedError(status.message()));
      })};
  return service;
}

absl::StatusOr<v1::Session> HostSession(const TuningRequest& request) {
  const std::shared_ptr<Service> service = HostedService();
  // Held throughout, so that no worker looks for the regression too soon.
  const std::lock_guard lock(TheHost().mutex);
  BEZMAP_ASSIGN_OR_RETURN(v1::Session session,
                          service->CreateSession(request.creation, {}));
  TheHost().regressions[session.name()] = request.regression;
  return session;
}

void ForgetDeletedSessions() {
  const std::shared_ptr<Service> service = HostedService();
  const std::lock_guard lock(TheHost().mutex);
  std::erase_if(TheHost().regressions, [](const auto& entry) {
    return !TheHost().store->Find(entry.first).ok();
  });
}

void StopHosting() {
  std::unique_ptr<Running> running;
  {
    const std::lock_guard lock(TheHost().mutex);
    running.reset(std::exchange(TheHost().running, nullptr));
    // A child that never started a service leaves the store as it is.
    if (running) TheHost().store = nullptr;
  }
  if (!running) return;
  running->workers.request_stop();
  running->service->Stop();
}

}  // namespace bezmap
