#ifndef BEZMAP_SERVER_STORE_SQL_TABLE_H_
#define BEZMAP_SERVER_STORE_SQL_TABLE_H_

#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/store/sql/database.h"

namespace bezmap {

// A table whose last column, `checksum`, is the XXH3 of the table's name and
// the row's other columns. So a row fails its check if it has changed, or has
// come to stand under another key. Rows are written and read only through here.
class SqlTable {
 public:
  using Row = Connection::Row;
  using Values = std::span<const Connection::Value>;
  using List = std::initializer_list<Connection::Value>;
  using Visit = absl::FunctionRef<absl::Status(const Row&)>;

  // The first `keys` columns are the key. `noun` and `remedy` go into errors.
  SqlTable(std::string name, std::vector<std::string> columns, int keys,
           std::string noun, std::string remedy);

  const std::string& name() const { return name_; }
  // Without the checksum.
  const std::vector<std::string>& columns() const { return columns_; }
  int keys() const { return keys_; }
  // The key's columns, with commas.
  const std::string& key() const { return key_; }
  // All the columns, as a SELECT lists them.
  const std::string& selection() const { return selection_; }

  int64_t Checksum(Values values) const;

  // Adds a row, or replaces the one that has its key.
  absl::Status Put(Connection& connection, List values) const;
  // False, with nothing changed, if a row has its key.
  absl::StatusOr<bool> Add(Connection& connection, Values values) const;

  // Visits the rows that meet `condition`, until a visit fails. A damaged row
  // fails with DataLoss, or goes to `damaged`.
  absl::Status Select(Connection& connection, const std::string& condition,
                      List values, Visit visit) const;
  absl::Status Select(Connection& connection, const std::string& condition,
                      List values, Visit visit, Visit damaged) const;

  static absl::Status Skip(const Row& /*row*/) { return absl::OkStatus(); }

  // Whether the selection() that begins at column `first` passes its check.
  bool IsSound(const Row& row, size_t first = 0) const;
  // Says that a row is damaged, and names its session.
  std::string Describe(Connection& connection, const Row& row) const;
  // The same as DataLoss, with the remedy.
  absl::Status Damage(Connection& connection, const Row& row) const;

 private:
  absl::StatusOr<int64_t> Write(Connection& connection, const std::string& sql,
                                Values values) const;

  const std::string name_;
  const std::vector<std::string> columns_;
  const int keys_;
  const std::string noun_;
  const std::string remedy_;
  std::string key_;
  std::string selection_;
  std::string add_;
  std::string put_;
};

// schema.cc creates them.
extern const SqlTable kSessions;
extern const SqlTable kSpecs;
extern const SqlTable kStates;
extern const SqlTable kMaps;
extern const SqlTable kLedgers;
extern const SqlTable kSamples;
extern const SqlTable kDeliveries;
extern const SqlTable kData;
extern const SqlTable kAliases;
extern const SqlTable kRosters;

}  // namespace bezmap

#endif  // BEZMAP_SERVER_STORE_SQL_TABLE_H_
