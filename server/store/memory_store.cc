#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "core/base/status.h"
#include "server/store/store.h"

namespace bezmap {
namespace {

struct Kept {
  SessionEntry entry;
  v1::SessionSpec spec;
  std::shared_ptr<const State> state;
  std::map<std::string, std::shared_ptr<const Sample>> samples;
  std::map<int64_t, std::shared_ptr<const Sample>> deliveries;
};

// Nothing here can fail, so nothing needs undoing.
class MemoryTransaction final : public Transaction {
 public:
  explicit MemoryTransaction(Kept& kept) : kept_(kept) {}

  Ledger& ledger() override { return kept_.entry.ledger; }

  absl::StatusOr<bool> AddSample(const StoredSample& sample) override {
    return kept_.samples.emplace(sample.id, sample.sample).second;
  }

  absl::StatusOr<std::shared_ptr<const Sample>> DeleteSample(
      const std::string& id) override {
    const auto removed = kept_.samples.extract(id);
    return removed ? removed.mapped() : nullptr;
  }

  absl::Status PutState(std::shared_ptr<const State> state,
                        bool /*map_changed*/) override {
    kept_.state = std::move(state);
    return {};
  }

  absl::Status PromoteAliases() override { return {}; }

  absl::Status Deliver(int64_t number, std::shared_ptr<const Sample> sample,
                       Millis /*now*/) override {
    kept_.deliveries[number] = std::move(sample);
    return {};
  }

  absl::StatusOr<Samples> TakeDeliveries(int64_t first, int64_t end) override {
    Samples samples;
    for (int64_t number = first; number < end; ++number) {
      if (const auto taken = kept_.deliveries.extract(number))
        samples.push_back(taken.mapped());
    }
    return samples;
  }

 private:
  Kept& kept_;
};

class MemoryStore final : public Store {
 public:
  bool is_shared() const override { return false; }

  absl::StatusOr<SessionEntry> Find(const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    const auto found = sessions_.find(name);
    if (found == sessions_.end())
      return NotFound("there is no session '", name, "'");
    return found->second.entry;
  }

  absl::StatusOr<std::vector<SessionEntry>> List(
      const NameRange& range) override {
    std::vector<SessionEntry> entries = Select([&](const SessionEntry& entry) {
      return entry.name > range.after && entry.name.starts_with(range.prefix);
    });
    entries.resize(std::min<size_t>(entries.size(), range.most));
    return entries;
  }

  absl::StatusOr<std::vector<SessionEntry>> ListOffering(
      const std::string& prefix, Millis now, int /*most*/) override {
    std::vector<SessionEntry> entries = Select([&](const SessionEntry& entry) {
      return entry.ledger.builtin() && entry.name.starts_with(prefix) &&
             OfferTime(entry.ledger) <= now;
    });
    std::ranges::sort(entries, {}, [](const SessionEntry& entry) {
      return OfferTime(entry.ledger);
    });
    return entries;
  }

  absl::StatusOr<std::vector<std::string>> ListDue() override {
    std::vector<std::string> names;
    for (SessionEntry& due : Select(
             [](const SessionEntry& entry) { return IsDue(entry.ledger); })) {
      names.push_back(std::move(due.name));
    }
    return names;
  }

  absl::StatusOr<v1::SessionSpec> LoadSpec(const std::string& uid) override {
    const std::scoped_lock lock(mutex_);
    BEZMAP_ASSIGN_OR_RETURN(const Kept* kept, WithUid(uid));
    return kept->spec;
  }

  absl::StatusOr<std::shared_ptr<const State>> LoadState(
      const std::string& uid, const Spec& /*spec*/,
      const State* /*known*/) override {
    const std::scoped_lock lock(mutex_);
    BEZMAP_ASSIGN_OR_RETURN(const Kept* kept, WithUid(uid));
    return kept->state;
  }

  absl::Status ReadSamples(
      const std::string& uid, const std::string& after,
      absl::FunctionRef<bool(StoredSample)> visit) override {
    const std::scoped_lock lock(mutex_);
    BEZMAP_ASSIGN_OR_RETURN(const Kept* kept, WithUid(uid));
    auto next = kept->samples.upper_bound(after);
    while (next != kept->samples.end() && visit({next->first, next->second}))
      ++next;
    return {};
  }

  absl::Status Create(const SessionEntry& entry, const v1::SessionSpec& spec,
                      std::shared_ptr<const State> state) override {
    const std::scoped_lock lock(mutex_);
    if (sessions_.try_emplace(entry.name, Kept{entry, spec, std::move(state)})
            .second)
      return {};
    return absl::AlreadyExistsError("the name is taken");
  }

  absl::Status Update(const std::string& uid, Durability /*durability*/,
                      Change change) override {
    const std::scoped_lock lock(mutex_);
    BEZMAP_ASSIGN_OR_RETURN(Kept * kept, WithUid(uid));
    MemoryTransaction transaction(*kept);
    return change(transaction);
  }

  absl::Status Delete(const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    return sessions_.erase(name) > 0
               ? absl::OkStatus()
               : NotFound("there is no session '", name, "'");
  }

  absl::Status PutData(const std::string& /*version*/,
                       absl::string_view /*content*/) override {
    return NeedsDatabase();
  }
  absl::Status ReadData(const std::string& /*version*/,
                        const Sink<v1::Chunk>& /*sink*/) override {
    return NeedsDatabase();
  }
  absl::StatusOr<v1::Alias> SetAlias(
      const v1::SetAliasRequest& /*request*/) override {
    return NeedsDatabase();
  }
  absl::StatusOr<std::vector<v1::Alias>> ListAliases(
      const NameRange& /*range*/) override {
    return NeedsDatabase();
  }
  absl::Status DeleteAlias(const std::string& /*name*/) override {
    return NeedsDatabase();
  }
  absl::StatusOr<std::vector<v1::RosterRecord>> ExchangeRosters(
      const std::string& /*server*/, const v1::RosterRecord& /*roster*/,
      Millis /*now*/, Millis /*since*/) override {
    return NeedsDatabase();
  }

 private:
  static absl::Status NeedsDatabase() {
    return NotReady("this service has no database");
  }

  // Needs mutex_. A process that keeps nothing has few sessions.
  absl::StatusOr<Kept*> WithUid(const std::string& uid) {
    for (auto& [name, kept] : sessions_) {
      if (kept.entry.uid == uid) return &kept;
    }
    return NotFound("the session has been deleted");
  }

  std::vector<SessionEntry> Select(
      absl::FunctionRef<bool(const SessionEntry&)> keep) {
    const std::scoped_lock lock(mutex_);
    std::vector<SessionEntry> entries;
    for (const auto& [name, kept] : sessions_) {
      if (keep(kept.entry)) entries.push_back(kept.entry);
    }
    return entries;
  }

  std::mutex mutex_;
  std::map<std::string, Kept> sessions_;  // By name. Guarded by mutex_.
};

}  // namespace

std::unique_ptr<Store> MakeMemoryStore() {
  return std::make_unique<MemoryStore>();
}

}  // namespace bezmap
