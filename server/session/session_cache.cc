#include "server/session/session_cache.h"

#include <malloc.h>

#include <utility>

#include "core/base/status.h"

namespace bezmap {

std::shared_ptr<Session> SessionCache::Peek(const std::string& name) {
  const MutexLock lock(mutex_);
  const auto found = slots_.find(name);
  if (found == slots_.end()) return nullptr;
  found->second.used = context_.clock.Now();
  return found->second.session;
}

absl::StatusOr<std::shared_ptr<Session>> SessionCache::Find(
    const std::string& name) {
  // With a store of its own, every change passes through this one Session.
  if (!context_.store->is_shared()) {
    if (std::shared_ptr<Session> session = Peek(name)) return session;
  }
  const absl::StatusOr<SessionEntry> entry = context_.store->Find(name);
  MutexLock lock(mutex_);
  if (absl::IsUnavailable(entry.status())) {
    const std::string meant = aliases_.contains(name) ? aliases_[name] : name;
    lock.Unlock();
    if (std::shared_ptr<Session> session = Peek(meant)) return session;
    return entry.status();
  }
  aliases_.erase(name);
  BEZMAP_RETURN_IF_ERROR(entry.status());
  if (entry->name != name) aliases_[name] = entry->name;
  lock.Unlock();
  return Load(*entry);
}

absl::StatusOr<std::shared_ptr<Session>> SessionCache::Load(
    const SessionEntry& entry) {
  absl::StatusOr<std::shared_ptr<Session>> session = FindOrRead(entry);
  const absl::Status loaded =
      session.ok() ? (*session)->StateAt(entry.ledger.revision()).status()
                   : session.status();
  if (absl::IsDataLoss(loaded))
    context_.troubles.Note(entry.name, entry.uid, loaded);
  BEZMAP_RETURN_IF_ERROR(loaded);
  return session;
}

absl::StatusOr<std::shared_ptr<Session>> SessionCache::FindOrRead(
    const SessionEntry& entry) {
  BEZMAP_RETURN_IF_ERROR(entry.damage);
  std::shared_ptr<Session> session = Peek(entry.name);
  if (session && session->uid() == entry.uid) return session;
  const MutexLock loading(load_mutex_);
  session = Peek(entry.name);
  if (session && session->uid() == entry.uid) return session;
  BEZMAP_ASSIGN_OR_RETURN(v1::SessionSpec message,
                          context_.store->LoadSpec(entry.uid));
  absl::StatusOr<Spec> spec = ParseSpec(std::move(message));
  if (!spec.ok()) {
    return absl::DataLossError(
        absl::StrCat("the stored spec of session '", entry.name,
                     "' is not valid: ", spec.status().message()));
  }
  BEZMAP_ASSIGN_OR_RETURN(auto state,
                          context_.store->LoadState(entry.uid, *spec, nullptr));
  session = std::make_shared<Session>(context_, entry, *std::move(spec),
                                      std::move(state));
  const MutexLock lock(mutex_);
  slots_[entry.name] = {session, context_.clock.Now()};
  context_.metrics.SetLoadedSessions(slots_.size());
  return session;
}

std::vector<std::shared_ptr<Session>> SessionCache::Unfinished() {
  const MutexLock lock(mutex_);
  std::vector<std::shared_ptr<Session>> sessions;
  for (const auto& [name, slot] : slots_) {
    if (slot.session->state()->plan.phase != Phase::kFinished)
      sessions.push_back(slot.session);
  }
  return sessions;
}

void SessionCache::Forget(const std::string& name) {
  const MutexLock loading(load_mutex_);
  const MutexLock lock(mutex_);
  slots_.erase(name);
  context_.troubles.Note(name, "", absl::OkStatus());
}

void SessionCache::EvictIdle() {
  MutexLock lock(mutex_);
  const Millis now = context_.clock.Now();
  const size_t evicted = std::erase_if(slots_, [&](const auto& item) {
    return item.second.used + context_.options.idle < now &&
           item.second.session.use_count() == 1;
  });
  std::erase_if(aliases_,
                [&](const auto& item) ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
                  return evicted > 0 && !slots_.contains(item.second);
                });
  context_.metrics.SetLoadedSessions(slots_.size());
  lock.Unlock();
  if (evicted > 0) malloc_trim(0);
}

}  // namespace bezmap
