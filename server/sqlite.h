#ifndef BEZMAP_SERVER_SQLITE_H_
#define BEZMAP_SERVER_SQLITE_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <variant>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

struct sqlite3;
struct sqlite3_stmt;

namespace bezmap {

// One SQLite connection. Not thread-safe.
class Sqlite {
 public:
  // Text is bound as a blob, byte for byte.
  using Value = std::variant<int64_t, absl::string_view>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    int64_t Integer(int column) const;
    // Valid until the row's visit ends.
    absl::string_view Bytes(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  // Creates a missing file, readable by its owner alone.
  static absl::StatusOr<Sqlite> Open(const std::string& path);

  // Runs one statement with `values` for its question marks.
  absl::Status Run(const std::string& sql,
                   std::initializer_list<Value> values = {},
                   const std::function<void(const Row&)>& visit = {});

  // The first column of the last row; 0 if there is none.
  absl::StatusOr<int64_t> Integer(const std::string& sql,
                                  std::initializer_list<Value> values = {});

  bool InTransaction() const;

 private:
  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  Sqlite() = default;
  absl::Status LastError() const;

  std::unique_ptr<sqlite3, Closer> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Closer>> statements_;
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SQLITE_H_
