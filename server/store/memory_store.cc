#include <algorithm>
#include <map>
#include <utility>

#include "core/base/mutex.h"
#include "core/base/status.h"
#include "server/store/shelf.h"
#include "server/store/store.h"

namespace bezmap {
namespace {

struct StoredSession {
  SessionEntry entry;
  v1::SessionSpec spec;
  std::shared_ptr<const State> state;
  std::map<std::string, std::shared_ptr<const Sample>> samples;
  std::map<int64_t, std::shared_ptr<const Sample>> deliveries;
  Shelf shelf;
};

class MemoryAliases final : public AliasTable {
 public:
  absl::StatusOr<std::vector<v1::Alias>> Mentioning(
      const std::string& name) override {
    std::vector<v1::Alias> found;
    for (const auto& [key, alias] : by_name) {
      if (key == name || alias.session() == name || alias.previous() == name ||
          alias.pending() == name)
        found.push_back(alias);
    }
    return found;
  }
  absl::Status Put(const v1::Alias& alias) override {
    by_name[alias.name()] = alias;
    return {};
  }
  absl::StatusOr<bool> Remove(const std::string& name) override {
    return by_name.erase(name) > 0;
  }

  std::map<std::string, v1::Alias> by_name;
};

struct MemoryCatalog final : public Catalog {
  AliasTable& aliases() override { return alias_table; }

  absl::StatusOr<std::optional<SessionEntry>> LockSession(
      const std::string& name) override {
    const auto found = sessions.find(name);
    if (found == sessions.end()) return std::nullopt;
    return found->second.entry;
  }
  absl::Status AddSession(const SessionEntry& entry,
                          const v1::SessionSpec& spec,
                          std::shared_ptr<const State> state) override {
    sessions[entry.name] = {entry, spec, std::move(state)};
    return {};
  }
  absl::Status RemoveSession(const SessionEntry& entry) override {
    sessions.erase(entry.name);
    return {};
  }
  absl::StatusOr<bool> HasData(const std::string& version) override {
    return data.contains({version, 0});
  }
  absl::StatusOr<int64_t> CountChunks(const std::string& version) override {
    return std::distance(data.lower_bound({version, 0}),
                         data.lower_bound({version, kNever}));
  }
  absl::StatusOr<bool> IsDataUsed(const std::string& version) override {
    return std::ranges::any_of(sessions, [&](const auto& named) {
      return named.second.entry.data_version == version;
    });
  }
  absl::Status PutChunk(const std::string& version, int64_t position,
                        absl::string_view content) override {
    data[{version, position}] = std::string(content);
    return {};
  }
  absl::Status RemoveData(const std::string& version, int64_t first) override {
    data.erase(data.lower_bound({version, first}),
               data.lower_bound({version, kNever}));
    return {};
  }

  std::map<std::string, StoredSession> sessions;  // By name.
  MemoryAliases alias_table;
  std::map<std::pair<std::string, int64_t>, std::string> data;
};

bool IsInRange(const std::string& name, const NameRange& range) {
  return name > range.after && name.starts_with(range.prefix);
}

// Nothing here can fail, so nothing needs undoing.
class MemoryTransaction final : public Transaction {
 public:
  MemoryTransaction(StoredSession& session, AliasTable& aliases)
      : session_(session), aliases_(aliases) {}

  Ledger& ledger() override { return session_.entry.ledger; }
  AliasTable& aliases() override { return aliases_; }

  absl::StatusOr<bool> AddSample(const StoredSample& sample) override {
    const auto [entry, added] =
        session_.samples.emplace(sample.id, sample.sample);
    if (added && session_.spec.has_builtin())
      entry->second = session_.shelf.Put(sample.sample);
    return added;
  }

  absl::StatusOr<std::optional<StoredSample>> DeleteSample(
      const std::string& id) override {
    const auto removed = session_.samples.extract(id);
    if (!removed) return std::nullopt;
    return StoredSample{id, removed.mapped()};
  }

  absl::StatusOr<std::vector<Task>> SolvedTasks() override {
    std::vector<Task> tasks;
    tasks.reserve(session_.samples.size());
    for (const auto& [id, sample] : session_.samples)
      tasks.push_back(sample->task);
    return tasks;
  }

  absl::Status PutState(std::shared_ptr<const State> state,
                        bool /*map_changed*/) override {
    session_.state = std::move(state);
    return {};
  }

  absl::Status Deliver(int64_t number, std::shared_ptr<const Sample> sample,
                       Millis /*now*/) override {
    session_.deliveries[number] = std::move(sample);
    return {};
  }

  absl::StatusOr<Samples> TakeDeliveries(int64_t first, int64_t end) override {
    Samples samples;
    for (int64_t number = first; number < end; ++number) {
      if (const auto taken = session_.deliveries.extract(number))
        samples.push_back(taken.mapped());
    }
    return samples;
  }

 private:
  StoredSession& session_;
  AliasTable& aliases_;
};

class MemoryStore final : public Store {
 public:
  bool is_shared() const override { return false; }
  std::mutex* mutex() { return &mutex_; }

  absl::StatusOr<std::vector<SessionEntry>> List(
      const NameRange& range) override {
    std::vector<SessionEntry> entries = Select([&](const SessionEntry& entry) {
      return IsInRange(entry.name, range);
    });
    entries.resize(std::min<size_t>(entries.size(), range.most));
    return entries;
  }

  absl::StatusOr<std::vector<SessionEntry>> ListOffering(
      const std::string& prefix, Millis now, int /*most*/) override {
    std::vector<SessionEntry> entries = Select([&](const SessionEntry& entry) {
      return entry.name.starts_with(prefix) &&
             SharedOfferTime(entry.ledger) <= now;
    });
    std::ranges::sort(entries, {}, [](const SessionEntry& entry) {
      return OfferTime(entry.ledger);
    });
    return entries;
  }

  absl::StatusOr<std::vector<SessionEntry>> ListDue() override {
    return Select(
        [](const SessionEntry& entry) { return IsDue(entry.ledger); });
  }

  absl::StatusOr<v1::SessionSpec> LoadSpec(const std::string& uid) override {
    const MutexLock lock(mutex_);
    BEZMAP_ASSIGN_OR_RETURN(const StoredSession* session, WithUid(uid));
    return session->spec;
  }

  absl::StatusOr<std::shared_ptr<const State>> LoadState(
      const std::string& uid, const Spec& /*spec*/,
      const State* /*known*/) override {
    const MutexLock lock(mutex_);
    BEZMAP_ASSIGN_OR_RETURN(const StoredSession* session, WithUid(uid));
    return session->state;
  }

  absl::Status ReadSamples(
      const std::string& uid, const std::string& after,
      absl::FunctionRef<bool(StoredSample)> visit) override {
    const MutexLock lock(mutex_);
    BEZMAP_ASSIGN_OR_RETURN(const StoredSession* session, WithUid(uid));
    auto next = session->samples.upper_bound(after);
    while (next != session->samples.end() && visit({next->first, next->second}))
      ++next;
    return {};
  }

  absl::Status Update(const std::string& uid, Durability /*durability*/,
                      Change change) override {
    const MutexLock lock(mutex_);
    BEZMAP_ASSIGN_OR_RETURN(StoredSession * session, WithUid(uid));
    MemoryTransaction transaction(*session, catalog_.alias_table);
    return change(transaction);
  }

  absl::StatusOr<std::vector<v1::Alias>> ListAliases(
      const NameRange& range) override {
    const MutexLock lock(mutex_);
    std::vector<v1::Alias> aliases;
    for (const auto& [name, alias] : catalog_.alias_table.by_name) {
      if (IsInRange(name, range) && std::ssize(aliases) < range.most)
        aliases.push_back(alias);
    }
    return aliases;
  }

 private:
  absl::StatusOr<Meaning> LookUp(const std::string& name) override {
    const MutexLock lock(mutex_);
    Meaning meaning;
    const auto& aliases = catalog_.alias_table.by_name;
    if (aliases.contains(name)) meaning.alias = aliases.at(name);
    meaning.session =
        *catalog_.LockSession(meaning.alias ? meaning.alias->session() : name);
    return meaning;
  }

  absl::Status ChangeCatalog(
      absl::FunctionRef<absl::Status(Catalog&)> change) override {
    const MutexLock lock(mutex_);
    return change(catalog_);
  }

  absl::StatusOr<std::string> ReadChunk(const std::string& version,
                                        int64_t position) override {
    const MutexLock lock(mutex_);
    const auto found = catalog_.data.find({version, position});
    return found != catalog_.data.end() ? found->second : "";
  }

  // A process that keeps nothing has few sessions.
  absl::StatusOr<StoredSession*> WithUid(const std::string& uid)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    for (auto& [name, session] : catalog_.sessions) {
      if (session.entry.uid == uid) return &session;
    }
    return NotFound("the session has been deleted");
  }

  std::vector<SessionEntry> Select(
      absl::FunctionRef<bool(const SessionEntry&)> keep) {
    const MutexLock lock(mutex_);
    std::vector<SessionEntry> entries;
    for (const auto& [name, session] : catalog_.sessions) {
      if (keep(session.entry)) entries.push_back(session.entry);
    }
    return entries;
  }

  Mutex mutex_;
  MemoryCatalog catalog_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<Store> MakeMemoryStore(std::mutex** lock) {
  auto store = std::make_unique<MemoryStore>();
  if (lock != nullptr) *lock = store->mutex();
  return store;
}

}  // namespace bezmap
