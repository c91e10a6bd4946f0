#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <unordered_map>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_replace.h"
#include "core/base/mutex.h"
#include "core/base/status.h"
#include "server/store/spool.h"
#include "server/store/sql/database.h"

namespace bezmap {
namespace {

constexpr int64_t kApplicationId = 0x42455A4D;  // "BEZM"
// How long to wait for a lock that another process holds, such as a backup.
constexpr int kBusyMillis = 10000;
// The write-ahead log is cut back to this after a large upload.
constexpr int64_t kMaxLogBytes = int64_t{16} << 20U;
// A deletion writes a page for every few samples.
constexpr int64_t kReserveBytes = int64_t{32} << 20U;
// SQLite's number for auto_vacuum = INCREMENTAL.
constexpr int64_t kIncremental = 2;

// A URI for a file that nothing can change, whose log SQLite need not look for.
std::string AsImmutable(const std::string& path) {
  return absl::StrCat(
      "file:",
      absl::StrReplaceAll(path, {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}}),
      "?immutable=1");
}

absl::Status InUse() { return NotReady("another process has this store open"); }

// Holds the file against other servers until the descriptor is closed. The lock
// is on a byte that SQLite's own locks leave alone, since NFS turns flock into
// one on all of them.
absl::Status Own(int descriptor) {
  // Servers of the older formats use that all the same.
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return InUse();
  flock(descriptor, LOCK_UN);
  struct flock first{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
  if (fcntl(descriptor, F_OFD_SETLK, &first) == 0) return absl::OkStatus();
  return errno == EAGAIN || errno == EACCES
             ? InUse()
             : absl::ErrnoToStatus(errno, "cannot lock the store");
}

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
    const int result = sqlite3_open_v2(
        path.c_str(), &opened,
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI, nullptr);
    connection_.reset(opened);
    if (result != SQLITE_OK) return LastError();
    sqlite3_busy_timeout(opened, kBusyMillis);
    BEZMAP_RETURN_IF_ERROR(Run("PRAGMA foreign_keys = ON"));
    // Debian's default would overwrite all the pages that are about to be cut
    // off.
    BEZMAP_RETURN_IF_ERROR(Run("PRAGMA secure_delete = FAST"));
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
      for (int column = 0; Value& value : row.values)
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

  absl::Status MakeShrinkable() override {
    BEZMAP_ASSIGN_OR_RETURN(const int64_t mode, Integer("PRAGMA auto_vacuum"));
    if (mode == kIncremental) return absl::OkStatus();
    BEZMAP_RETURN_IF_ERROR(Run("PRAGMA auto_vacuum = INCREMENTAL"));
    BEZMAP_RETURN_IF_ERROR(Run("VACUUM"));
    return Checkpoint();
  }

  absl::StatusOr<bool> FreeSomeRoom() override {
    BEZMAP_ASSIGN_OR_RETURN(const int64_t before,
                            Integer("PRAGMA freelist_count"));
    BEZMAP_RETURN_IF_ERROR(Run("PRAGMA incremental_vacuum(1024)"));
    BEZMAP_ASSIGN_OR_RETURN(const int64_t after,
                            Integer("PRAGMA freelist_count"));
    return after > 0 && after < before;
  }

  absl::Status Checkpoint() override {
    return Run("PRAGMA wal_checkpoint(PASSIVE)");
  }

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
  Sqlite(const std::filesystem::path& file, bool immutable, int descriptor)
      : path_(immutable ? AsImmutable(file) : file.string()),
        folder_(file.parent_path()),
        descriptor_(descriptor) {}
  // Closing any descriptor drops SQLite's own locks, so connections must end
  // first.
  ~Sqlite() override { close(descriptor_); }

  bool is_shared() const override { return false; }

  absl::StatusOr<std::unique_ptr<Connection>> Connect() override {
    auto connection = std::make_unique<SqliteConnection>();
    BEZMAP_RETURN_IF_ERROR(connection->Open(path_));
    return connection;
  }

  std::filesystem::path folder() const override { return folder_; }

  bool HoldReserve(bool hold) override {
    const MutexLock lock(mutex_);
    const bool held = reserve_.ok();
    if (!hold) reserve_ = absl::CancelledError();
    if (hold && !held) reserve_ = Spool::Create(folder_);
    // On a small disk, it leaves most of what is free.
    std::error_code ignored;
    const auto free = static_cast<int64_t>(
        std::filesystem::space(folder_, ignored).available);
    if (reserve_.ok()) reserve_->Occupy(std::min(kReserveBytes, free / 4));
    return held;
  }

 private:
  std::string path_;
  std::filesystem::path folder_;
  int descriptor_;
  Mutex mutex_;
  absl::StatusOr<Spool> reserve_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> OpenSqlite(const std::string& path,
                                                     bool own) {
  // An absolute path keeps names such as ":memory:" from meaning anything else.
  const std::filesystem::path file = std::filesystem::current_path() / path;
  const int descriptor =
      open(file.c_str(), O_CLOEXEC | (own ? O_CREAT | O_RDWR : O_RDONLY), 0600);
  if (descriptor < 0)
    return absl::ErrnoToStatus(errno, "cannot open the store");
  // Without a log no server has it open, and here SQLite could not make one.
  const bool immutable = !own &&
                         access(file.parent_path().c_str(), W_OK) != 0 &&
                         !std::filesystem::exists(file.string() + "-wal");
  auto database = std::make_unique<Sqlite>(file, immutable, descriptor);
  if (own) BEZMAP_RETURN_IF_ERROR(Own(descriptor));
  return database;
}

}  // namespace bezmap
