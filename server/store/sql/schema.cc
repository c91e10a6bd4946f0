#include "server/store/sql/schema.h"

#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/status.h"
#include "server/store/sql/records.h"

namespace bezmap {
namespace {

constexpr int64_t kFormat = 2;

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

// What a copy takes, each after the tables that it refers to.
struct Table {
  const char* name;
  const char* key;  // The first columns.
  int key_columns;
  int64_t rows_at_once;
};
constexpr std::array<Table, 7> kLastingTables = {
    {{"sessions", "uid", 1, 16},
     {"states", "uid", 1, 16},
     {"maps", "uid", 1, 1},
     {"ledgers", "uid", 1, 256},
     {"samples", "uid, id", 2, 128},
     {"data", "version, position", 2, 16},
     {"aliases", "name", 1, 256}}};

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
  Adopt(spec, *state, ledger);
  BEZMAP_RETURN_IF_ERROR(
      ReadSampleRows(connection, uid, "", [&](const StoredSample& stored) {
        CountSample(stored.sample->task.role, 1, ledger);
        if (const std::optional<TaskId> id = TaskId::Parse(uid, stored.id))
          Close(*id, ledger);
        return true;
      }));
  return WriteLedger(connection, uid, ledger);
}

absl::Status Upgrade(Connection& connection) {
  BEZMAP_RETURN_IF_ERROR(connection.LockCatalog());
  // Another replica may have come first.
  BEZMAP_ASSIGN_OR_RETURN(const int64_t format, connection.ReadFormat());
  if (format >= kFormat) return absl::OkStatus();
  BEZMAP_RETURN_IF_ERROR(connection.WriteFormat(kFormat));
  for (const char* sql : kTablesOfFormat1) {
    if (format < 1) BEZMAP_RETURN_IF_ERROR(connection.Run(sql));
  }
  for (const char* sql : kTablesOfFormat2)
    BEZMAP_RETURN_IF_ERROR(connection.Run(sql));
  std::vector<std::string> uids;
  BEZMAP_RETURN_IF_ERROR(
      connection.Run("SELECT uid FROM sessions", {},
                     [&](const auto& row) { uids.push_back(row.Text(0)); }));
  for (const std::string& uid : uids)
    BEZMAP_RETURN_IF_ERROR(RebuildLedger(connection, uid));
  return absl::OkStatus();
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
      IsUri(address) ? OpenPostgres(address) : OpenSqlite(address, own));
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
  if (format == kFormat) return pool;
  if (!own) {
    return NotReady(format == 0 ? "there is no store here"
                                : "the store has an older format; `bezmap "
                                  "serve` on it brings it up to date");
  }
  BEZMAP_RETURN_IF_ERROR(pool->Write("", Connection::Mode::kSynced, Upgrade));
  return pool;
}

absl::Status CopyTable(const Table& table, Connection& from, Connection& to) {
  std::array<std::string, 2> last_bytes;
  std::vector<Connection::Value> last;
  for (int64_t rows = table.rows_at_once; rows == table.rows_at_once;) {
    const std::string sql = absl::StrCat(
        "SELECT * FROM ", table.name,
        last.empty()
            ? ""
            : absl::StrCat(" WHERE (", table.key,
                           last.size() == 1 ? ") > (?1)" : ") > (?1, ?2)"),
        " ORDER BY ", table.key, " LIMIT ", table.rows_at_once);
    std::array<std::string, 2> next_bytes;
    std::vector<Connection::Value> next;
    absl::Status written;
    rows = 0;
    BEZMAP_RETURN_IF_ERROR(
        from.Execute(
                sql, last,
                [&](const Connection::Row& row) {
                  std::string insert =
                      absl::StrCat("INSERT INTO ", table.name, " VALUES (?1");
                  for (size_t column = 2; column <= row.values.size(); ++column)
                    absl::StrAppend(&insert, ", ?", column);
                  if (written.ok())
                    written = to.Execute(insert + ")", row.values, {}).status();
                  next.assign(row.values.begin(),
                              row.values.begin() + table.key_columns);
                  for (size_t i = 0; i < next.size(); ++i)
                    next_bytes[i] = row.Text(i);
                  ++rows;
                })
            .status());
    BEZMAP_RETURN_IF_ERROR(written);
    last = std::move(next);
    last_bytes = std::move(next_bytes);
    for (size_t i = 0; i < last.size(); ++i) {
      if (std::holds_alternative<absl::string_view>(last[i]))
        last[i] = last_bytes[i];
    }
  }
  return absl::OkStatus();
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
        return source->Read([&](Connection& reader) {
          for (const Table& table : kLastingTables)
            BEZMAP_RETURN_IF_ERROR(CopyTable(table, reader, writer));
          return absl::OkStatus();
        });
      });
}

}  // namespace bezmap
