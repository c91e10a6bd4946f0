#include <endian.h>
#include <libpq-fe.h>

#include <array>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "core/base/status.h"
#include "server/store/sql/database.h"

namespace bezmap {
namespace {

// PostgreSQL's numbers for its types.
constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;

// For the session, or else for the transaction.
std::string Settings(bool local) {
  std::string script;
  for (const char* setting :
       {"search_path = bezmap", "client_min_messages = error",
        // A replica that hangs must not keep a session locked.
        "idle_in_transaction_session_timeout = '15s'", "lock_timeout = '30s'",
        "tcp_keepalives_idle = 10", "tcp_keepalives_interval = 5",
        "tcp_keepalives_count = 3"})
    absl::StrAppend(&script, local ? "SET LOCAL " : "SET ", setting, ";");
  return absl::StrCat(script, "SELECT set_config('synchronous_commit', 'on', ",
                      local ? "true" : "false",
                      ") WHERE current_setting('synchronous_commit') = 'off';");
}

struct Closer {
  void operator()(PGconn* connection) const { PQfinish(connection); }
  void operator()(PGresult* result) const { PQclear(result); }
};
using Result = std::unique_ptr<PGresult, Closer>;

class PostgresConnection final : public Connection {
 public:
  absl::Status Open(const std::string& uri, bool own) {
    // What the URI sets overrides what comes before it.
    const std::array<const char*, 7> keys = {"connect_timeout",
                                             "keepalives_idle",
                                             "tcp_user_timeout",
                                             "application_name",
                                             "target_session_attrs",
                                             "dbname",
                                             nullptr};
    const std::array<const char*, 7> values = {
        "5",         "10",   "20000", "bezmap", own ? "read-write" : "any",
        uri.c_str(), nullptr};
    connection_.reset(
        PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1));
    if (PQstatus(connection_.get()) != CONNECTION_OK) return Check(nullptr);
    PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
    // A pooler gives out process ids of its own.
    const Result backend(PQexec(connection_.get(), "SELECT pg_backend_pid()"));
    BEZMAP_RETURN_IF_ERROR(Check(backend.get()));
    pooled_ = absl::StrCat(PQbackendPID(connection_.get())) !=
              PQgetvalue(backend.get(), 0, 0);
    return pooled_ ? absl::OkStatus() : RunScript(Settings(/*local=*/false));
  }

  absl::StatusOr<int64_t> Execute(const std::string& sql,
                                  std::span<const Value> values,
                                  const Visit& visit) override {
    if (!pooled_ || PQtransactionStatus(connection_.get()) != PQTRANS_IDLE)
      return Send(sql, values, visit);
    BEZMAP_RETURN_IF_ERROR(Begin(Mode::kSynced));
    absl::StatusOr<int64_t> changed = Send(sql, values, visit);
    const absl::Status ended = RunScript("END");
    if (changed.ok()) BEZMAP_RETURN_IF_ERROR(ended);
    return changed;
  }

  absl::StatusOr<int64_t> ReadFormat() override {
    constexpr const char* kTables =
        "SELECT count(*) FROM pg_tables WHERE schemaname = 'bezmap'";
    BEZMAP_ASSIGN_OR_RETURN(const int64_t tables, Integer(kTables));
    BEZMAP_ASSIGN_OR_RETURN(
        const int64_t ours,
        Integer(absl::StrCat(kTables, " AND tablename = 'bezmap_format'")));
    if (tables == 0) return 0;
    if (ours == 0) return NotReady("the schema bezmap is not a bezmap store");
    return Integer("SELECT version FROM bezmap_format");
  }

  absl::Status WriteFormat(int64_t format) override {
    // Even IF NOT EXISTS needs the right to create schemas.
    BEZMAP_ASSIGN_OR_RETURN(
        const int64_t schemas,
        Integer("SELECT count(*) FROM pg_namespace WHERE nspname = 'bezmap'"));
    return RunScript(absl::StrCat(
        schemas == 0 ? "CREATE SCHEMA bezmap;" : "",
        "CREATE TABLE IF NOT EXISTS bezmap_format (version BIGINT NOT NULL);"
        "DELETE FROM bezmap_format; INSERT INTO bezmap_format VALUES (",
        format, ")"));
  }

  absl::Status LockCatalog() override {
    return Run("SELECT pg_advisory_xact_lock(hashtext('bezmap'), 0)");
  }

  const char* for_update() const override { return " FOR UPDATE"; }

  bool IsReusable() override {
    // A database that went away has left a notice, and then the end of the
    // stream.
    return !demoted_ && PQconsumeInput(connection_.get()) != 0 &&
           PQconsumeInput(connection_.get()) != 0 &&
           PQtransactionStatus(connection_.get()) == PQTRANS_IDLE;
  }

 private:
  absl::StatusOr<int64_t> Send(const std::string& sql,
                               std::span<const Value> values,
                               const Visit& visit) {
    const int count = static_cast<int>(values.size());
    std::vector<uint64_t> integers(count);
    std::vector<const char*> pointers;
    std::vector<int> lengths;
    std::vector<Oid> types;
    for (int i = 0; i < count; ++i) {
      const auto* integer = std::get_if<int64_t>(&values[i]);
      integers[i] = integer != nullptr ? htobe64(*integer) : 0;
      const absl::string_view bytes =
          integer != nullptr
              ? absl::string_view(reinterpret_cast<const char*>(&integers[i]),
                                  sizeof(uint64_t))
              : std::get<absl::string_view>(values[i]);
      pointers.push_back(bytes.empty() ? "" : bytes.data());
      lengths.push_back(static_cast<int>(bytes.size()));
      types.push_back(integer != nullptr ? kBigint : kBytea);
    }
    const auto dialect = [&] {
      return absl::StrReplaceAll(
          sql, {{"?", "$"}, {"BLOB", "BYTEA"}, {"INTEGER", "BIGINT"}});
    };
    std::string& name = statements_[sql];
    if (name.empty() && !pooled_) {
      const std::string fresh =
          absl::StrCat("s", statements_.size(), "_", prepared_++);
      BEZMAP_RETURN_IF_ERROR(
          Check(Result(PQprepare(connection_.get(), fresh.c_str(),
                                 dialect().c_str(), count, types.data()))
                    .get()));
      name = fresh;
    }
    const std::vector<int> binary(count, 1);
    const Result result(
        pooled_ ? PQexecParams(connection_.get(), dialect().c_str(), count,
                               types.data(), pointers.data(), lengths.data(),
                               binary.data(), /*resultFormat=*/1)
                : PQexecPrepared(connection_.get(), name.c_str(), count,
                                 pointers.data(), lengths.data(), binary.data(),
                                 /*resultFormat=*/1));
    BEZMAP_RETURN_IF_ERROR(Check(result.get()));
    Row row{std::vector<Value>(PQnfields(result.get()))};
    for (int r = 0; visit && r < PQntuples(result.get()); ++r) {
      for (int column = 0; Value& value : row.values)
        value = ValueOf(result.get(), r, column++);
      visit(row);
    }
    int64_t changed = 0;
    return absl::SimpleAtoi(PQcmdTuples(result.get()), &changed) ? changed : 0;
  }

  static Value ValueOf(const PGresult* result, int row, int column) {
    const absl::string_view bytes(PQgetvalue(result, row, column),
                                  PQgetlength(result, row, column));
    if (PQftype(result, column) != kBigint) return bytes;
    uint64_t integer = 0;
    bytes.copy(reinterpret_cast<char*>(&integer), sizeof integer);
    return static_cast<int64_t>(be64toh(integer));
  }

  absl::Status Begin(Mode mode) override {
    return RunScript(absl::StrCat(
        "BEGIN ISOLATION LEVEL ",
        mode == Mode::kSnapshot ? "REPEATABLE READ READ ONLY;"
                                : "READ COMMITTED;",
        pooled_ ? Settings(/*local=*/true) : "",
        mode == Mode::kUnsynced ? "SET LOCAL synchronous_commit = off" : ""));
  }

  absl::Status RunScript(const std::string& sql) {
    return Check(Result(PQexec(connection_.get(), sql.c_str())).get());
  }

  absl::Status Check(const PGresult* result) {
    const ExecStatusType outcome = PQresultStatus(result);
    if (outcome == PGRES_COMMAND_OK || outcome == PGRES_TUPLES_OK)
      return absl::OkStatus();
    const char* code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const absl::string_view state = code != nullptr ? code : "08";
    const absl::string_view cause = PQerrorMessage(connection_.get());
    const std::string message =
        absl::StrCat("the store failed: ", cause.substr(0, cause.find('\n')));
    // Its host has become a standby, and another may take writes.
    demoted_ = demoted_ || state == "25006";
    if (absl::StartsWith(state, "53"))
      return absl::ResourceExhaustedError(message);
    // PostgreSQL's own checks found damaged data or a damaged index.
    if (state == "XX001" || state == "XX002")
      return absl::DataLossError(message);
    // Lost connections, read-only standbys, locks, shutdowns and I/O errors
    // pass.
    for (const char* passing : {"08", "25", "40", "55P03", "57", "58"}) {
      if (absl::StartsWith(state, passing))
        return absl::UnavailableError(message);
    }
    return absl::InternalError(message);
  }

  std::unique_ptr<PGconn, Closer> connection_;
  std::unordered_map<std::string, std::string>
      statements_;  // Their names, by SQL.
  int prepared_ = 0;
  // Behind a pooler, nothing outlasts a transaction: no setting, and no
  // prepared statement.
  bool pooled_ = false;
  bool demoted_ = false;
};

class Postgres final : public Database {
 public:
  Postgres(std::string uri, bool own) : uri_(std::move(uri)), own_(own) {}

  bool is_shared() const override { return true; }

  absl::StatusOr<std::unique_ptr<Connection>> Connect() override {
    auto connection = std::make_unique<PostgresConnection>();
    BEZMAP_RETURN_IF_ERROR(connection->Open(uri_, own_));
    return connection;
  }

 private:
  std::string uri_;
  bool own_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> OpenPostgres(const std::string& uri,
                                                       bool own) {
  // libpq's own complaints would quote the URI, or part of a password as a
  // host.
  PQconninfoOption* options = PQconninfoParse(uri.c_str(), nullptr);
  PQconninfoFree(options);
  const size_t at = uri.rfind('@', uri.find('?'));
  const size_t user = uri.find("://") + 3;
  if (options == nullptr ||
      (at != std::string::npos && uri.find_first_of("@/", user) < at)) {
    return Invalid(
        "the URI is not valid; special characters in a password need "
        "percent-encoding");
  }
  return std::make_unique<Postgres>(uri, own);
}

}  // namespace bezmap
