#include "server/store/sql/schema.h"

#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/status.h"
#include "server/store/sql/records.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

using Row = Connection::Row;

constexpr int64_t kFormat = 3;
// The first format that had backups, which must still be restored.
constexpr int64_t kOldestBackup = 2;

// The records are the messages of spec.proto, map.proto and records.proto.
constexpr std::array kTablesOfFormat1 = {
    "CREATE TABLE sessions (uid BLOB PRIMARY KEY, name BLOB NOT NULL UNIQUE, "
    "data_version BLOB NOT NULL, spec BLOB NOT NULL)",
    "CREATE TABLE states (uid BLOB PRIMARY KEY REFERENCES sessions ON DELETE "
    "CASCADE, record BLOB NOT NULL)",
    "CREATE TABLE maps (uid BLOB PRIMARY KEY REFERENCES sessions ON DELETE "
    "CASCADE, record BLOB NOT NULL)",
    "CREATE TABLE samples (uid BLOB NOT NULL REFERENCES sessions ON DELETE "
    "CASCADE, "
    "id BLOB NOT NULL, record BLOB NOT NULL, PRIMARY KEY (uid, id))",
    "CREATE TABLE data (version BLOB NOT NULL, position INTEGER NOT NULL, "
    "content BLOB NOT NULL, PRIMARY KEY (version, position))",
};

constexpr std::array kTablesOfFormat2 = {
    // `due` and `offer_time` repeat what the record implies, to be searched by.
    "CREATE TABLE ledgers (uid BLOB PRIMARY KEY REFERENCES sessions ON DELETE "
    "CASCADE, "
    "due INTEGER NOT NULL, offer_time INTEGER NOT NULL, record BLOB NOT NULL)",
    "CREATE INDEX due_ledgers ON ledgers (due) WHERE due = 1",
    "CREATE INDEX offering_ledgers ON ledgers (offer_time) WHERE offer_time < "
    "9223372036854775807",
    // The last three columns are names of sessions, or empty.
    "CREATE TABLE aliases (name BLOB PRIMARY KEY, session BLOB NOT NULL, "
    "previous BLOB NOT NULL, pending BLOB NOT NULL)",
    "CREATE TABLE deliveries (uid BLOB NOT NULL REFERENCES sessions ON DELETE "
    "CASCADE, "
    "number INTEGER NOT NULL, made INTEGER NOT NULL, record BLOB NOT NULL, "
    "PRIMARY KEY (uid, number))",
    "CREATE TABLE rosters (server BLOB PRIMARY KEY, made INTEGER NOT NULL, "
    "record BLOB NOT NULL)",
};

// Every table also gains its checksum. Specs move out of `sessions`, so that a
// name can be checked without reading one.
constexpr std::array kTablesOfFormat3 = {
    "CREATE TABLE specs (uid BLOB PRIMARY KEY REFERENCES sessions ON DELETE "
    "CASCADE, record BLOB NOT NULL)",
    "INSERT INTO specs SELECT uid, spec FROM sessions",
    "ALTER TABLE sessions DROP COLUMN spec",
};

struct Paging {
  const SqlTable* table;
  // Fewer where rows are large, since PostgreSQL's client holds a whole page.
  // 0 for a table whose rows matter only for moments, and are never copied.
  int64_t rows;
};
// Each after the tables that it refers to, and maps after their samples.
constexpr std::array<Paging, 10> kTables = {{{&kSessions, 256},
                                             {&kSpecs, 16},
                                             {&kStates, 16},
                                             {&kLedgers, 256},
                                             {&kSamples, 128},
                                             {&kMaps, 1},
                                             {&kData, 16},
                                             {&kAliases, 256},
                                             {&kDeliveries, 0},
                                             {&kRosters, 0}}};

// "(a, b) OPERATOR (?1, ?2)" for a table's key.
std::string CompareKey(const SqlTable& table, const char* comparison) {
  return absl::StrCat("(", table.key(), ") ", comparison,
                      table.keys() == 1 ? " (?1)" : " (?1, ?2)");
}

// Visits all the rows of `source`, which is a table or a subquery, by key.
absl::Status Scan(Connection& connection, const Paging& paging,
                  const std::string& source, SqlTable::Visit visit) {
  const SqlTable& table = *paging.table;
  // A row's bytes end with its visit, so the last key is copied.
  using Key = std::vector<std::variant<int64_t, std::string>>;
  Key last;
  int64_t total = 0;
  for (int64_t rows = paging.rows; rows == paging.rows; total += rows) {
    const Key after = last;
    std::vector<Connection::Value> values;
    for (const auto& part : after)
      std::visit([&](const auto& value) { values.emplace_back(value); }, part);
    absl::Status visited;
    rows = 0;
    const auto each = [&](const Row& row) {
      if (visited.ok()) visited = visit(row);
      ++rows;
      last.clear();
      for (int i = 0; i < table.keys(); ++i) {
        if (std::holds_alternative<int64_t>(row.values[i])) {
          last.emplace_back(row.Integer(i));
        } else {
          last.emplace_back(row.Text(i));
        }
      }
    };
    const std::string sql =
        absl::StrCat("SELECT * FROM ", source,
                     after.empty() ? "" : " WHERE " + CompareKey(table, ">"),
                     " ORDER BY ", table.key(), " LIMIT ", paging.rows);
    BEZMAP_RETURN_IF_ERROR(connection.Execute(sql, values, each).status());
    BEZMAP_RETURN_IF_ERROR(visited);
  }
  // A damaged index can hide rows from the pages.
  BEZMAP_ASSIGN_OR_RETURN(const int64_t held,
                          connection.Integer("SELECT count(*) FROM " + source));
  if (held == total) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("the store's index of ", table.name(), " is damaged"));
}

SqlTable::Values ColumnsOf(const SqlTable& table, const Row& row) {
  return SqlTable::Values(row.values).first(table.columns().size());
}

absl::Status AddChecksums(Connection& connection, const Paging& paging,
                          bool shared) {
  const SqlTable& table = *paging.table;
  const std::string alter = "ALTER TABLE " + table.name();
  BEZMAP_RETURN_IF_ERROR(connection.Run(
      alter + " ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0"));
  // So that an older replica, if one still runs, cannot write.
  if (shared) {
    BEZMAP_RETURN_IF_ERROR(
        connection.Run(alter + " ALTER COLUMN checksum DROP DEFAULT"));
  }
  if (paging.rows == 0) return connection.Run("DELETE FROM " + table.name());
  const std::string update =
      absl::StrCat("UPDATE ", table.name(), " SET checksum = ?",
                   table.keys() + 1, " WHERE ", CompareKey(table, "="));
  return Scan(connection, paging, table.name(), [&](const Row& row) {
    // Copied, since the update moves the row that they point into.
    const std::array<std::string, 2> key = {row.Text(0), row.Text(1)};
    std::vector<Connection::Value> values;
    for (int i = 0; i < table.keys(); ++i) {
      const bool integer = std::holds_alternative<int64_t>(row.values[i]);
      values.push_back(integer ? row.values[i] : key[i]);
    }
    values.emplace_back(table.Checksum(ColumnsOf(table, row)));
    return connection.Execute(update, values, {}).status();
  });
}

bool IsUri(const std::string& address) {
  return absl::StrContains(address, "://");
}

// Names a store in an error, without its password.
std::string Describe(const std::string& address) {
  return IsUri(address) ? "PostgreSQL" : address;
}

absl::Status RebuildLedger(Connection& connection, const std::string& uid) {
  BEZMAP_ASSIGN_OR_RETURN(v1::SessionSpec message, ReadSpec(connection, uid));
  BEZMAP_ASSIGN_OR_RETURN(const Spec spec, ParseSpec(std::move(message)));
  BEZMAP_ASSIGN_OR_RETURN(const auto state,
                          ReadState(connection, uid, spec, nullptr));
  Ledger ledger;
  RecordState(spec, *state, ledger);
  BEZMAP_RETURN_IF_ERROR(
      ReadSampleRows(connection, uid, "", [&](const StoredSample& stored) {
        CountSample(stored.sample->task.role, 1, ledger);
        if (const std::optional<TaskId> id = TaskId::Parse(uid, stored.id))
          Close(*id, ledger);
        return true;
      }));
  return WriteLedger(connection, uid, ledger);
}

absl::Status Upgrade(Connection& connection, bool shared) {
  BEZMAP_RETURN_IF_ERROR(connection.LockCatalog());
  // Another replica may have come first.
  BEZMAP_ASSIGN_OR_RETURN(const int64_t format, connection.ReadFormat());
  if (format >= kFormat) return absl::OkStatus();
  BEZMAP_RETURN_IF_ERROR(connection.WriteFormat(kFormat));
  const std::array<std::span<const char* const>, kFormat> steps = {
      kTablesOfFormat1, kTablesOfFormat2, kTablesOfFormat3};
  for (int64_t step = std::max<int64_t>(format, 0); step < kFormat; ++step) {
    for (const char* sql : steps[step])
      BEZMAP_RETURN_IF_ERROR(connection.Run(sql));
  }
  for (const Paging& paging : kTables)
    BEZMAP_RETURN_IF_ERROR(AddChecksums(connection, paging, shared));
  if (format != 1) return absl::OkStatus();
  return Scan(connection, kTables[0], "sessions", [&](const Row& row) {
    // A damaged session goes without a ledger, and is named when it is used.
    const absl::Status rebuilt = RebuildLedger(connection, row.Text(0));
    return absl::IsDataLoss(rebuilt) ? absl::OkStatus() : rebuilt;
  });
}

absl::StatusOr<std::unique_ptr<Pool>> Open(const std::string& address,
                                           bool own) {
  if (IsUri(address) && !address.starts_with("postgresql://") &&
      !address.starts_with("postgres://")) {
    return Invalid(
        "a store is a file, or a URI that begins with postgresql://");
  }
  BEZMAP_ASSIGN_OR_RETURN(
      std::unique_ptr<Database> database,
      IsUri(address) ? OpenPostgres(address, own) : OpenSqlite(address, own));
  auto pool = std::make_unique<Pool>(std::move(database));
  int64_t format = 0;
  BEZMAP_RETURN_IF_ERROR(
      pool->With([&](Connection& connection) -> absl::Status {
        BEZMAP_ASSIGN_OR_RETURN(format, connection.ReadFormat());
        return absl::OkStatus();
      }));
  if (format > kFormat) {
    return NotReady("the store has format version ", format,
                    " and this bezmap reads up to ", kFormat,
                    "; upgrade bezmap");
  }
  if (format == kFormat || (!own && format >= kOldestBackup)) return pool;
  if (!own) {
    return NotReady(format == 0 ? "there is no store here"
                                : "the store has an older format; `bezmap "
                                  "serve` on it brings it up to date");
  }
  BEZMAP_RETURN_IF_ERROR(
      pool->Write("", Connection::Mode::kSynced, [&](Connection& connection) {
        return Upgrade(connection, pool->is_shared());
      }));
  return pool;
}

absl::Status CopyTable(const Paging& paging, int64_t format, Connection& from,
                       Connection& to) {
  const SqlTable& table = *paging.table;
  const bool has_checksums = format >= 3;
  const std::string source = !has_checksums && &table == &kSpecs
                                 ? "(SELECT uid, spec FROM sessions) AS specs"
                                 : table.name();
  return Scan(from, paging, source, [&](const Row& row) -> absl::Status {
    if (!has_checksums || table.IsSound(row))
      return table.Add(to, ColumnsOf(table, row)).status();
    if (&table != &kMaps) return table.Damage(from, row);
    BEZMAP_ASSIGN_OR_RETURN(
        const int64_t samples,
        to.Integer("SELECT count(*) FROM samples WHERE uid = ?1",
                   {row.Bytes(0)}));
    if (samples == 0) return table.Damage(from, row);
    spdlog::warn("{}, so it is left out; a server will refit it",
                 table.Describe(from, row));
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<std::unique_ptr<Pool>> OpenTables(const std::string& address,
                                                 bool own) {
  return At(Open(address, own), Describe(address));
}

absl::Status CopyStore(const std::string& from, const std::string& to) {
  BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<Pool> source,
                          OpenTables(from, /*own=*/false));
  BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<Pool> target,
                          OpenTables(to, /*own=*/true));
  return target->Write(
      "", Connection::Mode::kSynced, [&](Connection& writer) -> absl::Status {
        BEZMAP_RETURN_IF_ERROR(writer.LockCatalog());
        BEZMAP_ASSIGN_OR_RETURN(
            const int64_t held,
            writer.Integer("SELECT (SELECT count(*) FROM sessions) + (SELECT "
                           "count(*) FROM data)"));
        if (held > 0)
          return NotReady(
              Describe(to),
              " already holds sessions or data; copy to a new store");
        return source->Read([&](Connection& reader) -> absl::Status {
          BEZMAP_ASSIGN_OR_RETURN(const int64_t format, reader.ReadFormat());
          for (const Paging& paging : kTables) {
            if (paging.rows > 0)
              BEZMAP_RETURN_IF_ERROR(CopyTable(paging, format, reader, writer));
          }
          return absl::OkStatus();
        });
      });
}

}  // namespace bezmap
