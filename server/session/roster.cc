#include "server/session/roster.h"

#include <algorithm>
#include <random>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/status.h"
#include "proto/session_name.h"

namespace bezmap {
namespace {

// A waiting worker shows itself several times in the first span. News of it
// reaches other replicas within the second.
constexpr Millis kPresence = 1000;
constexpr Millis kRemotePresence = 2000;
// What dead servers leave is small, and no call waits as long as a day.
constexpr Millis kSweepInterval = Millis{3600} * 1000;
constexpr Millis kLeftoverAge = 24 * kSweepInterval;

std::string KeyOf(const v1::LeaseTasksRequest& request) {
  return request.worker() + '\0' + request.session();
}

bool WouldServe(const v1::RosterRecord::Worker& worker,
                const SessionEntry& entry) {
  if (std::ranges::contains(worker.skip_sessions(), entry.uid)) return false;
  if (!worker.session().empty()) {
    const SessionName named = SessionName::Parse(worker.session());
    return named.name == entry.name && named.Check(entry.uid).ok();
  }
  return entry.ledger.builtin() && entry.name.starts_with(worker.prefix());
}

}  // namespace

std::string NewUid() {
  std::random_device device;
  return absl::StrFormat("%08x%08x", device(), device());
}

Roster::Roster() : server_(NewUid()) {}

void Roster::Note(const v1::LeaseTasksRequest& request,
                  const std::string& prefix, Millis now) {
  const MutexLock lock(mutex_);
  v1::RosterRecord::Worker& worker = own_[KeyOf(request)].worker;
  worker.set_name(request.worker());
  worker.set_session(request.session());
  worker.set_prefix(prefix);
  *worker.mutable_skip_sessions() = request.skip_sessions();
  worker.set_seen(now);
}

void Roster::NoteBusy(const v1::LeaseTasksRequest& request,
                      const std::string& session) {
  const MutexLock lock(mutex_);
  own_[KeyOf(request)].busy_with = session;
}

bool Roster::IsAlive(const std::string& server) const {
  const MutexLock lock(mutex_);
  return std::ranges::contains(others_, server, &v1::RosterRecord::server);
}

void Roster::RenewBusy(Store& store, Millis now) {
  const auto is_quiet = [&](const Visitor& visitor) {
    return !visitor.busy_with.empty() &&
           visitor.worker.seen() + kPresence / 4 < now;
  };
  std::map<std::string, std::set<std::string>> holders;  // By session.
  MutexLock lock(mutex_);
  for (const auto& [key, visitor] : own_) {
    if (is_quiet(visitor)) holders.try_emplace(visitor.busy_with);
  }
  lock.Unlock();
  for (auto& [session, names] : holders) {
    if (const auto entry = store.Find(session); entry.ok())
      AddLeaseHolders(entry->ledger, now, names);
  }
  lock.Lock();
  for (auto& [key, visitor] : own_) {
    if (is_quiet(visitor) &&
        holders[visitor.busy_with].contains(visitor.worker.name()))
      visitor.worker.set_seen(now);
  }
}

int Roster::CountFor(const SessionEntry& entry, Millis now) const {
  std::set<std::string> names;
  AddLeaseHolders(entry.ledger, now, names);
  const auto add = [&](const v1::RosterRecord::Worker& worker,
                       Millis presence) {
    if (worker.seen() + presence >= now && WouldServe(worker, entry))
      names.insert(worker.name());
  };
  const MutexLock lock(mutex_);
  for (const auto& [key, visitor] : own_) add(visitor.worker, kPresence);
  for (const v1::RosterRecord& other : others_) {
    for (const auto& worker : other.workers()) add(worker, kRemotePresence);
  }
  return static_cast<int>(names.size());
}

absl::Status Roster::Refresh(Store& store, LeaseClock& clock) {
  const Millis now = clock.Now();
  RenewBusy(store, now);
  MutexLock lock(mutex_);
  std::erase_if(own_, [&](const auto& item) {
    return item.second.worker.seen() + kPresence < now;
  });
  if (swept_ == 0) swept_ = now;
  const bool sweep = now >= swept_ + kSweepInterval;
  if (sweep) swept_ = now;
  v1::RosterRecord record;
  record.set_server(server_);
  record.set_made(now);
  for (const auto& [key, visitor] : own_)
    *record.add_workers() = visitor.worker;
  lock.Unlock();
  if (sweep) BEZMAP_RETURN_IF_ERROR(store.DropLeftovers(now - kLeftoverAge));
  if (!store.is_shared()) return absl::OkStatus();
  BEZMAP_ASSIGN_OR_RETURN(
      auto others,
      store.ExchangeRosters(server_, record, now, now - kRemotePresence));
  for (const v1::RosterRecord& other : others) clock.CatchUp(other.made());
  lock.Lock();
  others_ = std::move(others);
  return absl::OkStatus();
}

}  // namespace bezmap
