#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/base/status.h"
#include "server/store/sql/records.h"
#include "server/store/sql/schema.h"
#include "server/store/store.h"

namespace bezmap {
namespace {

using Row = Connection::Row;
using Values = std::initializer_list<Connection::Value>;
using Entries = std::vector<SessionEntry>;

constexpr Millis kLitterAge = Millis{24} * 3600 * 1000;
// Names are ASCII, so this follows every name that begins with what precedes
// it.
constexpr const char* kPastNames = "\xFF";

absl::StatusOr<Entries> SelectEntries(Connection& connection,
                                      const char* condition, Values values) {
  Entries entries;
  absl::Status parsed;
  BEZMAP_RETURN_IF_ERROR(connection.Run(
      absl::StrCat("SELECT name, uid, record FROM sessions JOIN ledgers USING "
                   "(uid) WHERE ",
                   condition),
      values, [&](const Row& row) {
        parsed.Update(ParseRecord(
            row.Bytes(2),
            entries.emplace_back(SessionEntry{row.Text(0), row.Text(1)})
                .ledger));
      }));
  BEZMAP_RETURN_IF_ERROR(parsed);
  return entries;
}

absl::StatusOr<std::vector<v1::Alias>> SelectAliases(Connection& connection,
                                                     const char* condition,
                                                     Values values) {
  std::vector<v1::Alias> aliases;
  BEZMAP_RETURN_IF_ERROR(connection.Run(
      absl::StrCat(
          "SELECT name, session, previous, pending FROM aliases WHERE ",
          condition),
      values, [&](const Row& row) {
        v1::Alias& alias = aliases.emplace_back();
        alias.set_name(row.Text(0));
        alias.set_session(row.Text(1));
        alias.set_previous(row.Text(2));
        alias.set_pending(row.Text(3));
      }));
  return aliases;
}

absl::StatusOr<int64_t> CountChunks(Connection& connection,
                                    const std::string& version) {
  return connection.Integer("SELECT count(*) FROM data WHERE version = ?1",
                            {version});
}

class SqlStore final : public Store {
 public:
  explicit SqlStore(std::unique_ptr<Pool> pool) : pool_(std::move(pool)) {}

  bool is_shared() const override { return pool_->is_shared(); }

  absl::StatusOr<SessionEntry> Find(const std::string& name) override {
    BEZMAP_ASSIGN_OR_RETURN(Entries entries, Ask([&](Connection& connection) {
                              return SelectEntries(
                                  connection,
                                  "name = coalesce((SELECT session FROM "
                                  "aliases WHERE name = ?1), ?1)",
                                  {name});
                            }));
    if (!entries.empty()) return std::move(entries[0]);
    BEZMAP_ASSIGN_OR_RETURN(
        const auto aliases, Ask([&](Connection& connection) {
          return SelectAliases(connection, "name = ?1", {name});
        }));
    if (aliases.empty()) return NotFound("there is no session '", name, "'");
    return NotFound("the alias '", name, "' has no session until '",
                    aliases[0].pending(), "' converges");
  }

  absl::StatusOr<Entries> List(const NameRange& range) override {
    return Ask([&](Connection& connection) {
      return SelectEntries(connection, kInRange,
                           {range.after, range.prefix,
                            range.prefix + kPastNames, int64_t{range.most}});
    });
  }

  absl::StatusOr<Entries> ListOffering(const std::string& prefix, Millis now,
                                       int most) override {
    return Ask([&](Connection& connection) {
      return SelectEntries(
          connection,
          "offer_time < 9223372036854775807 AND offer_time <= ?1 AND "
          "substr(name, 1, length(?2)) = ?2 ORDER BY offer_time LIMIT ?3",
          {now, prefix, int64_t{most}});
    });
  }

  absl::StatusOr<std::vector<std::string>> ListDue() override {
    std::vector<std::string> names;
    BEZMAP_RETURN_IF_ERROR(pool_->With([&](Connection& connection) {
      return connection.Run(
          "SELECT name FROM ledgers JOIN sessions USING (uid) WHERE due = 1",
          {}, [&](const Row& row) { names.push_back(row.Text(0)); });
    }));
    return names;
  }

  absl::StatusOr<v1::SessionSpec> LoadSpec(const std::string& uid) override {
    return Ask(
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

  absl::Status Create(const SessionEntry& entry, const v1::SessionSpec& spec,
                      std::shared_ptr<const State> state) override {
    const bool uploaded =
        spec.has_builtin() && !spec.builtin().stays_with_workers();
    const std::string version = uploaded ? spec.data_version() : "";
    return ChangeCatalog([&](Connection& connection) -> absl::Status {
      BEZMAP_ASSIGN_OR_RETURN(
          const int64_t taken,
          connection.Integer(
              "SELECT (SELECT count(*) FROM sessions WHERE name = ?1) + "
              "(SELECT count(*) FROM aliases WHERE name = ?1)",
              {entry.name}));
      if (taken > 0)
        return absl::AlreadyExistsError(
            absl::StrCat("the name '", entry.name, "' is taken"));
      BEZMAP_ASSIGN_OR_RETURN(const int64_t chunks,
                              CountChunks(connection, version));
      if (uploaded && chunks == 0)
        return NotReady("the data ", version, " must be uploaded first");
      BEZMAP_RETURN_IF_ERROR(connection.Run(
          "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4)",
          {entry.uid, entry.name, version, spec.SerializeAsString()}));
      BEZMAP_RETURN_IF_ERROR(
          SqlTransaction(connection, entry.uid, {}).PutState(state, true));
      return WriteLedger(connection, entry.uid, entry.ledger);
    });
  }

  absl::Status Update(const std::string& uid, Durability durability,
                      Change change) override {
    const auto mode = durability == Durability::kSynced
                          ? Connection::Mode::kSynced
                          : Connection::Mode::kUnsynced;
    return pool_->Write(uid, mode, [&](Connection& connection) -> absl::Status {
      BEZMAP_ASSIGN_OR_RETURN(Ledger ledger,
                              ReadLedger(connection, uid, is_shared()));
      SqlTransaction transaction(connection, uid, std::move(ledger));
      BEZMAP_RETURN_IF_ERROR(change(transaction));
      return WriteLedger(connection, uid, transaction.ledger());
    });
  }

  absl::Status Delete(const std::string& name) override {
    return ChangeCatalog([&](Connection& connection) -> absl::Status {
      BEZMAP_RETURN_IF_ERROR(LockSession(connection, name).status());
      BEZMAP_ASSIGN_OR_RETURN(
          const auto aliases,
          SelectAliases(connection, "session = ?1", {name}));
      if (!aliases.empty()) {
        return NotReady("the alias '", aliases[0].name(),
                        "' points to this session; move it or delete it first");
      }
      for (const char* sql :
           {"UPDATE aliases SET previous = ?2 WHERE previous = ?1",
            "UPDATE aliases SET pending = ?2 WHERE pending = ?1",
            "DELETE FROM aliases WHERE session = ?2 AND pending = ?2 AND name "
            "<> ?1"}) {
        BEZMAP_RETURN_IF_ERROR(connection.Run(sql, {name, ""}));
      }
      BEZMAP_RETURN_IF_ERROR(connection.Run(
          "DELETE FROM data WHERE version IN (SELECT data_version FROM "
          "sessions WHERE name = ?1 "
          "EXCEPT SELECT data_version FROM sessions WHERE name <> ?1)",
          {name}));
      return connection.Run("DELETE FROM sessions WHERE name = ?1", {name});
    });
  }

  // The lock only saves work: a fit is stored only if the state has not moved.
  // It ends with its connection, and so with its replica.
  absl::Status WithFitLock(const std::string& uid,
                           absl::FunctionRef<absl::Status()> fit) override {
    if (!is_shared()) return fit();
    return pool_->With([&](Connection& connection) -> absl::Status {
      constexpr const char* kKey =
          "(hashtextextended(encode(?1, 'escape'), 0))::int::bigint";
      BEZMAP_ASSIGN_OR_RETURN(
          const int64_t locked,
          connection.Integer(absl::StrCat("SELECT pg_try_advisory_lock", kKey),
                             {uid}));
      if (locked == 0)
        return absl::AbortedError("another replica is fitting the session");
      const absl::Cleanup unlock = [&] {
        connection.Run(absl::StrCat("SELECT pg_advisory_unlock", kKey), {uid})
            .IgnoreError();
      };
      return fit();
    });
  }

  absl::Status PutData(const std::string& version,
                       absl::string_view content) override {
    return ChangeCatalog([&](Connection& connection) {
      for (size_t at = 0; at < content.size(); at += kChunkBytes) {
        BEZMAP_RETURN_IF_ERROR(connection.Run(
            "INSERT INTO data VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
            {version, static_cast<int64_t>(at / kChunkBytes),
             content.substr(at, kChunkBytes)}));
      }
      return absl::OkStatus();
    });
  }

  absl::Status ReadData(const std::string& version,
                        const Sink<v1::Chunk>& sink) override {
    BEZMAP_ASSIGN_OR_RETURN(const int64_t chunks,
                            Ask([&](Connection& connection) {
                              return CountChunks(connection, version);
                            }));
    // A slow reader must not hold a connection.
    for (int64_t position = 0; position == 0 || position < chunks; ++position) {
      v1::Chunk chunk;
      BEZMAP_RETURN_IF_ERROR(pool_->With([&](Connection& connection) {
        return connection.Run(
            "SELECT content FROM data WHERE version = ?1 AND position = ?2",
            {version, position},
            [&](const Row& row) { chunk.set_content(row.Text(0)); });
      }));
      if (chunk.content().empty())
        return NotFound("no data is named ", version);
      if (!sink(chunk))
        return absl::CancelledError("the download was cut short");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<v1::Alias> SetAlias(
      const v1::SetAliasRequest& request) override {
    v1::Alias alias;
    BEZMAP_RETURN_IF_ERROR(
        ChangeCatalog([&](Connection& connection) -> absl::Status {
          BEZMAP_ASSIGN_OR_RETURN(
              const Entries namesakes,
              SelectEntries(connection, "name = ?1", {request.name()}));
          if (!namesakes.empty())
            return absl::AlreadyExistsError(
                absl::StrCat("'", request.name(), "' is a session"));
          // Holding the session keeps it from converging unnoticed meanwhile.
          BEZMAP_ASSIGN_OR_RETURN(const Ledger target,
                                  LockSession(connection, request.session()));
          BEZMAP_ASSIGN_OR_RETURN(
              const auto existing,
              SelectAliases(connection,
                            is_shared() ? "name = ?1 FOR UPDATE" : "name = ?1",
                            {request.name()}));
          alias = existing.empty() ? v1::Alias() : existing[0];
          alias.set_name(request.name());
          alias.clear_pending();
          if (request.force() && target.summary().cells() == 0) {
            return NotReady("session '", request.session(), "' has no map yet");
          }
          const bool moves = alias.session() != request.session();
          if (moves && (request.force() || HasConverged(target))) {
            alias.set_previous(
                std::exchange(*alias.mutable_session(), request.session()));
          } else if (moves) {
            alias.set_pending(request.session());
          }
          return connection.Run(
              "INSERT INTO aliases VALUES (?1, ?2, ?3, ?4) ON CONFLICT (name) "
              "DO UPDATE SET "
              "session = ?2, previous = ?3, pending = ?4",
              {alias.name(), alias.session(), alias.previous(),
               alias.pending()});
        }));
    return alias;
  }

  absl::StatusOr<std::vector<v1::Alias>> ListAliases(
      const NameRange& range) override {
    return Ask([&](Connection& connection) {
      return SelectAliases(connection, kInRange,
                           {range.after, range.prefix,
                            range.prefix + kPastNames, int64_t{range.most}});
    });
  }

  absl::Status DeleteAlias(const std::string& name) override {
    return ChangeCatalog([&](Connection& connection) -> absl::Status {
      BEZMAP_ASSIGN_OR_RETURN(const auto aliases,
                              SelectAliases(connection, "name = ?1", {name}));
      if (aliases.empty()) return NotFound("there is no alias '", name, "'");
      return connection.Run("DELETE FROM aliases WHERE name = ?1", {name});
    });
  }

  absl::StatusOr<std::vector<v1::RosterRecord>> ExchangeRosters(
      const std::string& server, const v1::RosterRecord& roster, Millis now,
      Millis since) override {
    std::vector<v1::RosterRecord> others;
    BEZMAP_RETURN_IF_ERROR(pool_->Write(
        server, Connection::Mode::kUnsynced, [&](Connection& connection) {
          others.clear();
          absl::Status status = connection.Run(
              "INSERT INTO rosters VALUES (?1, ?2, ?3) ON CONFLICT (server) DO "
              "UPDATE SET made = ?2, record = ?3",
              {server, now, roster.SerializeAsString()});
          status.Update(connection.Run("DELETE FROM rosters WHERE made < ?1",
                                       {now - kLitterAge}));
          status.Update(connection.Run("DELETE FROM deliveries WHERE made < ?1",
                                       {now - kLitterAge}));
          status.Update(connection.Run(
              "SELECT record FROM rosters WHERE server <> ?1 AND made >= ?2",
              {server, since}, [&](const Row& row) {
                status.Update(ParseRecord(row.Bytes(0), others.emplace_back()));
              }));
          return status;
        }));
    return others;
  }

 private:
  static constexpr const char* kInRange =
      "name > ?1 AND name >= ?2 AND name < ?3 ORDER BY name LIMIT ?4";

  // Runs a query that needs no transaction.
  template <typename Query>
  std::invoke_result_t<Query, Connection&> Ask(Query query) {
    std::invoke_result_t<Query, Connection&> result;
    BEZMAP_RETURN_IF_ERROR(pool_->With([&](Connection& connection) {
      return (result = query(connection)).status();
    }));
    return result;
  }

  // For changes to which sessions, aliases and data there are, which take
  // turns.
  absl::Status ChangeCatalog(const Pool::Job& job) {
    return pool_->Write("", Connection::Mode::kSynced,
                        [&](Connection& connection) {
                          BEZMAP_RETURN_IF_ERROR(connection.LockCatalog());
                          return job(connection);
                        });
  }

  absl::StatusOr<Ledger> LockSession(Connection& connection,
                                     const std::string& name) const {
    BEZMAP_ASSIGN_OR_RETURN(const Entries entries,
                            SelectEntries(connection, "name = ?1", {name}));
    if (entries.empty()) return NotFound("there is no session '", name, "'");
    return ReadLedger(connection, entries[0].uid, is_shared());
  }

  const std::unique_ptr<Pool> pool_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenStore(const std::string& address) {
  BEZMAP_ASSIGN_OR_RETURN(std::unique_ptr<Pool> pool,
                          OpenTables(address, /*own=*/true));
  return std::make_unique<SqlStore>(std::move(pool));
}

}  // namespace bezmap
