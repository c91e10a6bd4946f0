#include <utility>

#include "absl/strings/escaping.h"
#include "core/base/status.h"
#include "server/store/sql/records.h"
#include "server/store/sql/schema.h"
#include "server/store/store.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

using Row = Connection::Row;
using Entries = std::vector<SessionEntry>;

// Names are ASCII, so this follows every name that begins with what precedes
// it.
constexpr const char* kPastNames = "\xFF";

// Columns of a session and of its ledger, which may be missing.
const std::string& EntryColumns() {
  static const std::string kColumns =
      absl::StrCat(kSessions.selection(), ", ", kLedgers.selection());
  return kColumns;
}

// From the EntryColumns that begin at column `first`.
SessionEntry EntryOf(Connection& connection, const Row& row, size_t first) {
  SessionEntry entry{row.Text(first + 1), row.Text(first), row.Text(first + 2)};
  const size_t ledger = first + kSessions.columns().size() + 1;
  if (!kSessions.IsSound(row, first)) {
    entry.damage = kSessions.Damage(connection, {{entry.uid}});
    entry.name = absl::CHexEscape(entry.name);
    entry.uid = absl::CHexEscape(entry.uid);
  } else if (!kLedgers.IsSound(row, ledger) ||
             !ParseRecord(row.Bytes(ledger + 3), entry.ledger)) {
    entry.damage = kLedgers.Damage(connection, {{entry.uid}});
    entry.ledger.Clear();
  }
  return entry;
}

absl::StatusOr<Entries> SelectEntries(Connection& connection,
                                      const char* condition,
                                      SqlTable::List values) {
  Entries entries;
  BEZMAP_RETURN_IF_ERROR(connection.Run(
      absl::StrCat("SELECT ", EntryColumns(),
                   " FROM sessions LEFT JOIN ledgers USING (uid) WHERE ",
                   condition),
      values,
      [&](const Row& row) { entries.push_back(EntryOf(connection, row, 0)); }));
  return entries;
}

class SqlCatalog final : public Catalog {
 public:
  explicit SqlCatalog(Connection& connection)
      : connection_(connection), aliases_(connection) {}

  AliasTable& aliases() override { return aliases_; }

  absl::StatusOr<std::optional<SessionEntry>> LockSession(
      const std::string& name) override {
    BEZMAP_RETURN_IF_ERROR(connection_.Run(
        absl::StrCat("SELECT due FROM ledgers WHERE uid = (SELECT uid FROM "
                     "sessions WHERE name = ?1)",
                     connection_.for_update()),
        {name}));
    BEZMAP_ASSIGN_OR_RETURN(Entries entries,
                            SelectEntries(connection_, "name = ?1", {name}));
    if (entries.empty()) return std::nullopt;
    return std::move(entries[0]);
  }

  absl::Status AddSession(const SessionEntry& entry,
                          const v1::SessionSpec& spec,
                          std::shared_ptr<const State> state) override {
    BEZMAP_RETURN_IF_ERROR(kSessions.Put(
        connection_, {entry.uid, entry.name, entry.data_version}));
    BEZMAP_RETURN_IF_ERROR(
        kSpecs.Put(connection_, {entry.uid, spec.SerializeAsString()}));
    BEZMAP_RETURN_IF_ERROR(SqlTransaction(connection_, entry.uid, {})
                               .PutState(std::move(state), true));
    return WriteLedger(connection_, entry.uid, entry.ledger);
  }

  absl::Status RemoveSession(const SessionEntry& entry) override {
    return connection_.Run("DELETE FROM sessions WHERE name = ?1",
                           {entry.name});
  }

  absl::StatusOr<bool> HasData(const std::string& version) override {
    return Any("SELECT count(*) FROM data WHERE version = ?1 AND position = 0",
               version);
  }

  absl::StatusOr<int64_t> CountChunks(const std::string& version) override {
    return connection_.Integer("SELECT count(*) FROM data WHERE version = ?1",
                               {version});
  }

  absl::StatusOr<bool> IsDataUsed(const std::string& version) override {
    return Any("SELECT count(*) FROM sessions WHERE data_version = ?1",
               version);
  }

  absl::Status PutChunk(const std::string& version, int64_t position,
                        absl::string_view content) override {
    return kData.Put(connection_, {version, position, content});
  }

  absl::Status RemoveData(const std::string& version, int64_t first) override {
    return connection_.Run(
        "DELETE FROM data WHERE version = ?1 AND position >= ?2",
        {version, first});
  }

 private:
  absl::StatusOr<bool> Any(const char* sql, const std::string& version) {
    BEZMAP_ASSIGN_OR_RETURN(const int64_t count,
                            connection_.Integer(sql, {version}));
    return count > 0;
  }

  Connection& connection_;
  SqlAliases aliases_;
};

class SqlStore final : public Store {
 public:
  explicit SqlStore(std::unique_ptr<Pool> pool) : pool_(std::move(pool)) {}

  bool is_shared() const override { return pool_->is_shared(); }

  absl::StatusOr<Entries> List(const NameRange& range) override {
    return RunQuery([&](Connection& connection) {
      return SelectEntries(connection, kInRange,
                           {range.after, range.prefix,
                            range.prefix + kPastNames, int64_t{range.most}});
    });
  }

  absl::StatusOr<Entries> ListOffering(const std::string& prefix, Millis now,
                                       int most) override {
    return RunQuery([&](Connection& connection) {
      return SelectEntries(
          connection,
          "offer_time < 9223372036854775807 AND offer_time <= ?1 AND "
          "substr(name, 1, length(?2)) = ?2 ORDER BY offer_time LIMIT ?3",
          {now, prefix, int64_t{most}});
    });
  }

  absl::StatusOr<Entries> ListDue() override {
    return RunQuery([](Connection& connection) {
      return SelectEntries(connection, "due = 1", {});
    });
  }

  absl::StatusOr<v1::SessionSpec> LoadSpec(const std::string& uid) override {
    return RunQuery(
        [&](Connection& connection) { return ReadSpec(connection, uid); });
  }

  absl::StatusOr<std::shared_ptr<const State>> LoadState(
      const std::string& uid, const Spec& spec, const State* known) override {
    absl::StatusOr<std::shared_ptr<const State>> state;
    BEZMAP_RETURN_IF_ERROR(pool_->Read([&](Connection& connection) {
      return (state = ReadState(connection, uid, spec, known)).status();
    }));
    return state;
  }

  absl::Status ReadSamples(
      const std::string& uid, const std::string& after,
      absl::FunctionRef<bool(StoredSample)> visit) override {
    return pool_->Read([&](Connection& connection) {
      return ReadSampleRows(connection, uid, after, visit);
    });
  }

  absl::Status Update(const std::string& uid, Durability durability,
                      Change change) override {
    const auto mode = durability == Durability::kSynced
                          ? Connection::Mode::kSynced
                          : Connection::Mode::kUnsynced;
    return pool_->Write(uid, mode, [&](Connection& connection) -> absl::Status {
      BEZMAP_ASSIGN_OR_RETURN(Ledger ledger, ReadLedger(connection, uid));
      SqlTransaction transaction(connection, uid, std::move(ledger));
      BEZMAP_RETURN_IF_ERROR(change(transaction));
      return WriteLedger(connection, uid, transaction.ledger());
    });
  }

  absl::StatusOr<std::vector<v1::Alias>> ListAliases(
      const NameRange& range) override {
    std::vector<v1::Alias> aliases;
    BEZMAP_RETURN_IF_ERROR(pool_->With([&](Connection& connection) {
      const auto sound = [&](const Row& row) {
        aliases.push_back(AliasOf(row));
        return absl::OkStatus();
      };
      const auto damaged = [&](const Row& row) {
        spdlog::error("{}",
                      std::string(kAliases.Damage(connection, row).message()));
        aliases.emplace_back().set_name(absl::CHexEscape(row.Bytes(0)));
        return absl::OkStatus();
      };
      return kAliases.Select(connection, kInRange,
                             {range.after, range.prefix,
                              range.prefix + kPastNames, int64_t{range.most}},
                             sound, damaged);
    }));
    return aliases;
  }

  absl::StatusOr<std::vector<v1::RosterRecord>> ExchangeRosters(
      const std::string& server, const v1::RosterRecord& roster, Millis now,
      Millis since) override {
    std::vector<v1::RosterRecord> others;
    const auto keep = [&](const Row& row) {
      if (!ParseRecord(row.Bytes(2), others.emplace_back())) others.pop_back();
      return absl::OkStatus();
    };
    BEZMAP_RETURN_IF_ERROR(pool_->Write(
        server, Connection::Mode::kUnsynced, [&](Connection& connection) {
          others.clear();
          BEZMAP_RETURN_IF_ERROR(kRosters.Put(
              connection, {server, now, roster.SerializeAsString()}));
          // Each server replaces its roster several times a second.
          return kRosters.Select(connection, "server <> ?1 AND made >= ?2",
                                 {server, since}, keep, SqlTable::Skip);
        }));
    return others;
  }

  absl::Status DropLeftovers(Millis made_before) override {
    return pool_->Write(
        "", Connection::Mode::kUnsynced, [&](Connection& connection) {
          BEZMAP_RETURN_IF_ERROR(connection.Run(
              "DELETE FROM rosters WHERE made < ?1", {made_before}));
          BEZMAP_RETURN_IF_ERROR(connection.LockCatalog());
          BEZMAP_RETURN_IF_ERROR(
              connection.Run("DELETE FROM data WHERE version NOT IN (SELECT "
                             "version FROM data WHERE position = 0)"));
          return connection.Run("DELETE FROM deliveries WHERE made < ?1",
                                {made_before});
        });
  }

 private:
  static constexpr const char* kInRange =
      "name > ?1 AND name >= ?2 AND name < ?3 ORDER BY name LIMIT ?4";

  // Runs a query that needs no transaction.
  template <typename Query>
  std::invoke_result_t<Query, Connection&> RunQuery(Query query) {
    std::invoke_result_t<Query, Connection&> result;
    BEZMAP_RETURN_IF_ERROR(pool_->With([&](Connection& connection) {
      return (result = query(connection)).status();
    }));
    return result;
  }

  absl::StatusOr<Meaning> LookUp(const std::string& name) override {
    // One statement, since every call on a shared store begins here.
    static const std::string kSql = absl::StrCat(
        "SELECT ", kAliases.selection(), ", ", EntryColumns(),
        " FROM (SELECT 1) AS one LEFT JOIN aliases ON aliases.name = ?1 "
        "LEFT JOIN sessions ON sessions.name = coalesce(aliases.session, ?1) "
        "LEFT JOIN ledgers ON ledgers.uid = sessions.uid");
    const size_t session = kAliases.columns().size() + 1;
    Meaning meaning;
    absl::Status damage;
    BEZMAP_RETURN_IF_ERROR(pool_->With([&](Connection& connection) {
      return connection.Run(kSql, {name}, [&](const Row& row) {
        if (!row.Bytes(0).empty()) {
          meaning.alias = AliasOf(row);
          if (!kAliases.IsSound(row)) damage = kAliases.Damage(connection, row);
        }
        if (!row.Bytes(session).empty())
          meaning.session = EntryOf(connection, row, session);
      });
    }));
    BEZMAP_RETURN_IF_ERROR(damage);
    return meaning;
  }

  absl::Status ChangeCatalog(
      absl::FunctionRef<absl::Status(Catalog&)> change) override {
    return pool_->Write("", Connection::Mode::kSynced,
                        [&](Connection& connection) {
                          BEZMAP_RETURN_IF_ERROR(connection.LockCatalog());
                          SqlCatalog catalog(connection);
                          return change(catalog);
                        });
  }

  absl::Status ShrinkCatalog(
      absl::FunctionRef<absl::Status(Catalog&)> change) override {
    absl::Status status = ChangeCatalog(change);
    if (absl::IsResourceExhausted(status)) {
      pool_->database().HoldReserve(false);
      status = ChangeCatalog(change);
    }
    // A step at a time, so that other writes go on.
    for (bool more = status.ok(); more;) {
      const absl::Status freed = pool_->Write(
          "", Connection::Mode::kUnsynced,
          [&](Connection& connection) -> absl::Status {
            BEZMAP_ASSIGN_OR_RETURN(more, connection.FreeSomeRoom());
            return absl::OkStatus();
          });
      pool_
          ->With([](Connection& connection) { return connection.Checkpoint(); })
          .IgnoreError();
      if (absl::IsResourceExhausted(freed) &&
          pool_->database().HoldReserve(false))
        continue;
      if (!freed.ok()) break;
    }
    pool_->database().HoldReserve(true);
    return status;
  }

  std::filesystem::path SpoolFolder() const override {
    return pool_->database().folder();
  }

  absl::StatusOr<std::string> ReadChunk(const std::string& version,
                                        int64_t position) override {
    std::string content;
    BEZMAP_RETURN_IF_ERROR(pool_->With([&](Connection& connection) {
      return kData.Select(connection, "version = ?1 AND position = ?2",
                          {version, position}, [&](const Row& row) {
                            content = row.Text(2);
                            return absl::OkStatus();
                          });
    }));
    return content;
  }

  const std::unique_ptr<Pool> pool_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenStore(const std::string& address) {
  BEZMAP_ASSIGN_OR_RETURN(std::unique_ptr<Pool> pool,
                          OpenTables(address, /*own=*/true));
  if (const absl::Status status = pool->With(
          [](Connection& connection) { return connection.MakeShrinkable(); });
      !status.ok())
    spdlog::warn(
        "the store will reuse the room of deleted sessions, but not free it: "
        "{}",
        std::string(status.message()));
  pool->database().HoldReserve(true);
  return std::make_unique<SqlStore>(std::move(pool));
}

}  // namespace bezmap
