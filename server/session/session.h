#ifndef BEZMAP_SERVER_SESSION_SESSION_H_
#define BEZMAP_SERVER_SESSION_SESSION_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/mutex.h"
#include "proto/spec.h"
#include "server/session/clock.h"
#include "server/session/metrics.h"
#include "server/session/roster.h"
#include "server/session/signal.h"
#include "server/session/stalls.h"
#include "server/session/troubles.h"
#include "server/store/store.h"

namespace bezmap {

struct ServiceOptions {
  // How long a silent worker keeps its tasks.
  Millis lease = 15000;
  // How long an unused session stays in memory.
  Millis idle = 60000;
  // If so, fits yield the processor to calls, stalls are reported, and slow
  // tasks are issued twice.
  bool is_server = false;
  std::function<Millis()> now = SteadyMillis;
};

// What a service's sessions share.
struct ServiceContext {
  const std::unique_ptr<Store> store;
  const ServiceOptions options;
  LeaseClock clock{options.now};
  Roster roster;
  Metrics metrics;
  Troubles troubles;
  Stalls stalls;
  Signal tasks;  // Raised when there may be some to lease.
  // Called with a session's name when it is due for a fit.
  std::function<void(const std::string&)> on_due;
  std::atomic<Millis> last_query = 0;
  std::atomic<bool> store_is_up = true;
};

// A server's view of one stored session: its spec, and the latest state seen.
// Nothing becomes visible before the store has it. Thread-safe.
class Session {
 public:
  Session(ServiceContext& context, const SessionEntry& entry, Spec spec,
          std::shared_ptr<const State> state);

  ServiceContext& context() const { return context_; }
  const std::string& name() const { return name_; }
  const std::string& uid() const { return uid_; }
  const Spec& spec() const { return spec_; }
  // Raised after each change of state that this server makes, and each
  // delivery.
  Signal& changed() { return changed_; }

  std::shared_ptr<const State> state() const;
  // The state, loaded again if it is older than `revision`.
  absl::StatusOr<std::shared_ptr<const State>> StateAt(int64_t revision);
  // From the store. NotFound once the session is deleted.
  absl::StatusOr<SessionEntry> ReadEntry() const;
  // The same or, while the store is unavailable, the last that was read.
  absl::StatusOr<SessionEntry> LatestEntry() const;
  absl::StatusOr<v1::SessionStatus> ReadStatus();

  // Store::Update, which then wakes whoever has new work.
  absl::Status Update(Store::Durability durability, Store::Change change);

  // A synced update that depends on the state. `change` gets the latest, and
  // returns the next one, or null to leave it.
  using StateChange = absl::FunctionRef<absl::StatusOr<std::shared_ptr<State>>(
      Transaction&, const State&)>;
  absl::Status UpdateState(StateChange change);

  // As in Troubles. A new state clears it.
  absl::Status trouble() const { return context_.troubles.Of(name_, uid_); }
  void SetTrouble(const absl::Status& trouble) {
    context_.troubles.Note(name_, uid_, trouble);
  }

 private:
  void Publish(std::shared_ptr<const State> state);
  absl::Status Rewind();

  ServiceContext& context_;
  const std::string name_;
  const std::string uid_;
  const Spec spec_;
  Signal changed_;

  // Held while a state is loaded.
  Mutex load_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  mutable Mutex mutex_;
  std::shared_ptr<const State> state_ ABSL_GUARDED_BY(mutex_);
  mutable SessionEntry entry_ ABSL_GUARDED_BY(mutex_);
};

// The status that a ledger gives, which lacks only the selected models.
v1::SessionStatus StatusOf(const ServiceContext& context,
                           const SessionEntry& entry);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SESSION_SESSION_H_
