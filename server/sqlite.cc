#include "server/sqlite.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <filesystem>

#include "core/base/status.h"

namespace bezmap {

void Sqlite::Closer::operator()(sqlite3* connection) const {
  sqlite3_close_v2(connection);
}

void Sqlite::Closer::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

int64_t Sqlite::Row::Integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

absl::string_view Sqlite::Row::Bytes(int column) const {
  const void* data = sqlite3_column_blob(statement_, column);
  return {static_cast<const char*>(data),
          static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

absl::StatusOr<Sqlite> Sqlite::Open(const std::string& path) {
  // An absolute path keeps names such as ":memory:" from meaning anything else.
  const std::string file = std::filesystem::current_path() / path;
  if (const int made = open(file.c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0600);
      made >= 0) {
    close(made);
  }
  sqlite3* connection = nullptr;
  const int result =
      sqlite3_open_v2(file.c_str(), &connection,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  Sqlite database;
  database.connection_.reset(connection);
  if (result != SQLITE_OK) return database.LastError();
  return database;
}

absl::Status Sqlite::LastError() const {
  const std::string message =
      absl::StrCat("the store failed: ", sqlite3_errmsg(connection_.get()));
  switch (sqlite3_errcode(connection_.get())) {
    case SQLITE_FULL:
      return absl::ResourceExhaustedError(message);
    case SQLITE_IOERR:
      return absl::UnavailableError(message);
    case SQLITE_BUSY:
      return NotReady("another process has this store open");
    case SQLITE_NOTADB:
      return NotReady("this is not a bezmap store");
    default:
      return absl::InternalError(message);
  }
}

absl::Status Sqlite::Run(const std::string& sql,
                         std::initializer_list<Value> values,
                         const std::function<void(const Row&)>& visit) {
  auto& cached = statements_[sql];
  if (!cached) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared,
                           nullptr) != SQLITE_OK) {
      return LastError();
    }
    cached.reset(prepared);
  }
  sqlite3_stmt* statement = cached.get();
  int result = SQLITE_OK;
  for (int position = 1; const Value& value : values) {
    const auto* bytes = std::get_if<absl::string_view>(&value);
    // A null pointer would bind NULL, not an empty blob.
    result = bytes == nullptr
                 ? sqlite3_bind_int64(statement, position++,
                                      std::get<int64_t>(value))
                 : sqlite3_bind_blob64(statement, position++,
                                       bytes->empty() ? "" : bytes->data(),
                                       bytes->size(), SQLITE_STATIC);
    if (result != SQLITE_OK) return LastError();
  }
  while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
    if (visit) visit(Row(statement));
  }
  absl::Status status = result == SQLITE_DONE ? absl::OkStatus() : LastError();
  sqlite3_reset(statement);
  return status;
}

absl::StatusOr<int64_t> Sqlite::Integer(const std::string& sql,
                                        std::initializer_list<Value> values) {
  int64_t value = 0;
  BEZMAP_RETURN_IF_ERROR(
      Run(sql, values, [&](const Row& row) { value = row.Integer(0); }));
  return value;
}

bool Sqlite::InTransaction() const {
  return sqlite3_get_autocommit(connection_.get()) == 0;
}

}  // namespace bezmap
