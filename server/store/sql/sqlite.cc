#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <unordered_map>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/base/status.h"
#include "server/store/sql/database.h"

namespace bezmap {
namespace {

constexpr int64_t kApplicationId = 0x42455A4D;  // "BEZM"
// How long to wait for a lock that another process holds, such as a backup.
constexpr int kBusyMillis = 10000;
// The write-ahead log is cut back to this after a large upload.
constexpr int64_t kMaxLogBytes = int64_t{64} << 20U;

struct Closer {
  void operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }
  void operator()(sqlite3_stmt* statement) const {
    sqlite3_finalize(statement);
  }
};

class SqliteConnection final : public Connection {
 public:
  absl::Status Open(const std::string& path) {
    sqlite3* opened = nullptr;
    const int result =
        sqlite3_open_v2(path.c_str(), &opened,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(opened);
    if (result != SQLITE_OK) return LastError();
    sqlite3_busy_timeout(opened, kBusyMillis);
    BEZMAP_RETURN_IF_ERROR(Run("PRAGMA foreign_keys = ON"));
    return Run(absl::StrCat("PRAGMA journal_size_limit = ", kMaxLogBytes));
  }

  absl::StatusOr<int64_t> Execute(const std::string& sql,
                                  std::span<const Value> values,
                                  const Visit& visit) override {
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
    const absl::Cleanup reset = [&] { sqlite3_reset(statement); };
    for (int position = 0; const Value& value : values) {
      const auto* bytes = std::get_if<absl::string_view>(&value);
      // A null pointer would bind NULL, not an empty blob.
      const int bound =
          bytes == nullptr
              ? sqlite3_bind_int64(statement, ++position,
                                   std::get<int64_t>(value))
              : sqlite3_bind_blob64(statement, ++position,
                                    bytes->empty() ? "" : bytes->data(),
                                    bytes->size(), SQLITE_STATIC);
      if (bound != SQLITE_OK) return LastError();
    }
    Row row;
    int result = SQLITE_OK;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
      row.values.resize(sqlite3_column_count(statement));
      for (int column = 0; Value & value : row.values)
        value = ValueOf(statement, column++);
      if (visit) visit(row);
    }
    if (result != SQLITE_DONE) return LastError();
    return sqlite3_changes(connection_.get());
  }

  absl::StatusOr<int64_t> ReadFormat() override {
    BEZMAP_ASSIGN_OR_RETURN(const int64_t tables,
                            Integer("SELECT count(*) FROM sqlite_schema"));
    BEZMAP_ASSIGN_OR_RETURN(const int64_t application,
                            Integer("PRAGMA application_id"));
    BEZMAP_ASSIGN_OR_RETURN(const int64_t format,
                            Integer("PRAGMA user_version"));
    if (application == kApplicationId ||
        (tables == 0 && application == 0 && format == 0))
      return format;
    return NotReady("this is not a bezmap store");
  }

  absl::Status WriteFormat(int64_t format) override {
    BEZMAP_RETURN_IF_ERROR(
        Run(absl::StrCat("PRAGMA application_id = ", kApplicationId)));
    return Run(absl::StrCat("PRAGMA user_version = ", format));
  }

  absl::Status LockCatalog() override { return absl::OkStatus(); }
  const char* for_update() const override { return ""; }
  bool IsReusable() override {
    return sqlite3_get_autocommit(connection_.get()) != 0;
  }

 private:
  static Value ValueOf(sqlite3_stmt* statement, int column) {
    if (sqlite3_column_type(statement, column) == SQLITE_INTEGER) {
      return int64_t{sqlite3_column_int64(statement, column)};
    }
    const void* data = sqlite3_column_blob(statement, column);
    return absl::string_view(static_cast<const char*>(data),
                             sqlite3_column_bytes(statement, column));
  }

  absl::Status Begin(Mode mode) override {
    if (mode == Mode::kSnapshot) return Run("BEGIN");
    // Not before the first write, so that a file that is refused stays as it
    // is.
    if (mode_ == Mode::kSnapshot)
      BEZMAP_RETURN_IF_ERROR(Run("PRAGMA journal_mode = WAL"));
    // This pragma acts when it is compiled, so it cannot be kept.
    if (mode != mode_ &&
        sqlite3_exec(connection_.get(),
                     mode == Mode::kSynced ? "PRAGMA synchronous = FULL"
                                           : "PRAGMA synchronous = NORMAL",
                     nullptr, nullptr, nullptr) != SQLITE_OK) {
      return LastError();
    }
    mode_ = mode;
    return Run("BEGIN IMMEDIATE");
  }

  absl::Status LastError() const {
    const std::string message =
        absl::StrCat("the store failed: ", sqlite3_errmsg(connection_.get()));
    switch (sqlite3_errcode(connection_.get())) {
      case SQLITE_FULL:
        return absl::ResourceExhaustedError(message);
      case SQLITE_IOERR:
      case SQLITE_BUSY:
        return absl::UnavailableError(message);
      case SQLITE_CORRUPT:
        return absl::DataLossError(message);
      case SQLITE_NOTADB:
        return NotReady("this is not a bezmap store");
      default:
        return absl::InternalError(message);
    }
  }

  std::unique_ptr<sqlite3, Closer> connection_;
  std::unordered_map<std::string, std::unique_ptr<sqlite3_stmt, Closer>>
      statements_;
  Mode mode_ = Mode::kSnapshot;  // Of the last write, if there was one.
};

class Sqlite final : public Database {
 public:
  Sqlite(std::string path, int descriptor)
      : path_(std::move(path)), descriptor_(descriptor) {}
  // Closing any descriptor drops SQLite's own locks, so connections must end
  // first.
  ~Sqlite() override { close(descriptor_); }

  bool is_shared() const override { return false; }

  absl::StatusOr<std::unique_ptr<Connection>> Connect() override {
    auto connection = std::make_unique<SqliteConnection>();
    BEZMAP_RETURN_IF_ERROR(connection->Open(path_));
    return connection;
  }

 private:
  std::string path_;
  int descriptor_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> OpenSqlite(const std::string& path,
                                                     bool own) {
  // An absolute path keeps names such as ":memory:" from meaning anything else.
  const std::string file = std::filesystem::current_path() / path;
  const int descriptor =
      open(file.c_str(), O_CLOEXEC | (own ? O_CREAT : 0), 0600);
  if (descriptor < 0)
    return absl::ErrnoToStatus(errno, "cannot open the store");
  auto database = std::make_unique<Sqlite>(file, descriptor);
  if (own && flock(descriptor, LOCK_EX | LOCK_NB) != 0)
    return NotReady("another process has this store open");
  return database;
}

}  // namespace bezmap
