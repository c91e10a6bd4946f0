#ifndef BEZMAP_SERVER_STORE_SQL_DATABASE_H_
#define BEZMAP_SERVER_STORE_SQL_DATABASE_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bezmap {

// One connection to SQLite or PostgreSQL, for the SQL that both understand.
// Placeholders are ?1, ?2 and so on; columns are INTEGER, of 64 bits, or BLOB.
// Not thread-safe.
class Connection {
 public:
  // Bytes are valid until the row's visit ends.
  using Value = std::variant<int64_t, absl::string_view>;
  class Row {
   public:
    std::vector<Value> values;

    int64_t Integer(size_t column) const;
    absl::string_view Bytes(size_t column) const;
    std::string Text(size_t column) const { return std::string(Bytes(column)); }
  };
  using Visit = std::function<void(const Row&)>;

  enum class Mode {
    kSnapshot,  // Reads one moment of the database.
    kSynced,    // Writes, and the commit outlasts a power cut.
    kUnsynced,
  };

  virtual ~Connection() = default;

  // Returns the number of rows that the statement changed.
  virtual absl::StatusOr<int64_t> Execute(const std::string& sql,
                                          std::span<const Value> values,
                                          const Visit& visit) = 0;
  absl::Status Run(const std::string& sql,
                   std::initializer_list<Value> values = {},
                   const Visit& visit = {}) {
    return Execute(sql, values, visit).status();
  }
  // The first column of the last row; 0 if there is none.
  absl::StatusOr<int64_t> Integer(const std::string& sql,
                                  std::initializer_list<Value> values = {});

  // Commits if `body` succeeds, and rolls back if it fails or throws.
  absl::Status Transact(Mode mode, const std::function<absl::Status()>& body);

  // The format of the store here; 0 if there is nothing yet. FailedPrecondition
  // if something else is here.
  virtual absl::StatusOr<int64_t> ReadFormat() = 0;
  // In a transaction, before any table is made.
  virtual absl::Status WriteFormat(int64_t format) = 0;
  // In a transaction, keeps others that do the same waiting until it ends.
  virtual absl::Status LockCatalog() = 0;

  // Ends a SELECT whose rows others may not change until the transaction ends.
  virtual const char* for_update() const = 0;

  // The next three are for a database that does not free room by itself.
  // Outside a transaction, makes the next possible.
  virtual absl::Status MakeShrinkable() { return absl::OkStatus(); }
  // In a transaction. True if there is more to free.
  virtual absl::StatusOr<bool> FreeSomeRoom() { return false; }
  // Outside a transaction, has that take effect.
  virtual absl::Status Checkpoint() { return absl::OkStatus(); }

  // Whether it is sound, and outside any transaction.
  virtual bool IsReusable() = 0;

 protected:
  virtual absl::Status Begin(Mode mode) = 0;
};

// Makes connections. Thread-safe.
class Database {
 public:
  virtual ~Database() = default;

  // Whether servers may share it. If not, it also takes one writer at a time.
  virtual bool is_shared() const = 0;
  virtual absl::StatusOr<std::unique_ptr<Connection>> Connect() = 0;

  // For large temporary files.
  virtual std::filesystem::path folder() const {
    return std::filesystem::temp_directory_path();
  }
  // Takes or gives up some room on its disk, since even a deletion needs room.
  // True if it held some before.
  virtual bool HoldReserve(bool /*hold*/) { return false; }
};

// With `own`, creates a missing file, readable by its owner alone, and holds it
// against others that would own it.
absl::StatusOr<std::unique_ptr<Database>> OpenSqlite(const std::string& path,
                                                     bool own);

// Tables go in the schema "bezmap". With `own`, it connects only to a host that
// takes writes.
absl::StatusOr<std::unique_ptr<Database>> OpenPostgres(const std::string& uri,
                                                       bool own);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_STORE_SQL_DATABASE_H_
