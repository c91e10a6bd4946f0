#include "server/store/sql/table.h"

#include <endian.h>
#include <xxhash.h>

#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "server/store/store.h"

namespace bezmap {
namespace {

constexpr const char* kStartAnew = "restore a backup, or delete the session";

}  // namespace

const SqlTable kSessions("sessions", {"uid", "name", "data_version"}, 1, "name",
                         kStartAnew);
const SqlTable kSpecs("specs", {"uid", "record"}, 1, "spec", kStartAnew);
const SqlTable kStates("states", {"uid", "record"}, 1, "state", kStartAnew);
const SqlTable kMaps("maps", {"uid", "record"}, 1, "map",
                     "delete the session, and import its map file again");
const SqlTable kLedgers("ledgers", {"uid", "due", "offer_time", "record"}, 1,
                        "ledger", kStartAnew);
const SqlTable kSamples("samples", {"uid", "id", "record"}, 2, "sample",
                        "remove it with `bezmap delete --sample`");
const SqlTable kDeliveries("deliveries", {"uid", "number", "made", "record"}, 2,
                           "exact answer", "ask again");
const SqlTable kData("data", {"version", "position", "content"}, 2,
                     "training data", kDataRemedy);
const SqlTable kAliases("aliases", {"name", "session", "previous", "pending"},
                        1, "alias", "set it again, or delete it");
const SqlTable kRosters("rosters", {"server", "made", "record"}, 1, "roster",
                        "its server will replace it");

SqlTable::SqlTable(std::string name, std::vector<std::string> columns, int keys,
                   std::string noun, std::string remedy)
    : name_(std::move(name)),
      columns_(std::move(columns)),
      keys_(keys),
      noun_(std::move(noun)),
      remedy_(std::move(remedy)) {
  std::string marks;
  std::string updates;
  for (int i = 0; i < std::ssize(columns_); ++i) {
    absl::StrAppend(&selection_, name_, ".", columns_[i], ", ");
    absl::StrAppend(&marks, "?", i + 1, ", ");
    if (i >= keys_)
      absl::StrAppend(&updates, columns_[i], " = excluded.", columns_[i], ", ");
  }
  absl::StrAppend(&selection_, name_, ".checksum");
  key_ = absl::StrJoin(columns_.begin(), columns_.begin() + keys_, ", ");
  const std::string insert =
      absl::StrCat("INSERT INTO ", name_, " VALUES (", marks, "?",
                   columns_.size() + 1, ") ON CONFLICT (", key_, ") DO ");
  add_ = insert + "NOTHING";
  put_ = absl::StrCat(insert, "UPDATE SET ", updates,
                      "checksum = excluded.checksum");
}

int64_t SqlTable::Checksum(Values values) const {
  // Each column's hash seeds the next, so no byte can cross between them.
  XXH64_hash_t hash = XXH3_64bits(name_.data(), name_.size());
  for (const Connection::Value& value : values) {
    if (const auto* bytes = std::get_if<absl::string_view>(&value)) {
      hash = XXH3_64bits_withSeed(bytes->data(), bytes->size(), hash);
    } else {
      const uint64_t integer = htole64(std::get<int64_t>(value));
      hash = XXH3_64bits_withSeed(&integer, sizeof integer, ~hash);
    }
  }
  return static_cast<int64_t>(hash);
}

absl::StatusOr<int64_t> SqlTable::Write(Connection& connection,
                                        const std::string& sql,
                                        Values values) const {
  absl::InlinedVector<Connection::Value, 5> row(values.begin(), values.end());
  row.emplace_back(Checksum(values));
  return connection.Execute(sql, Values(row.data(), row.size()), {});
}

absl::Status SqlTable::Put(Connection& connection, List values) const {
  return Write(connection, put_, values).status();
}

absl::StatusOr<bool> SqlTable::Add(Connection& connection,
                                   Values values) const {
  BEZMAP_ASSIGN_OR_RETURN(const int64_t added, Write(connection, add_, values));
  return added > 0;
}

absl::Status SqlTable::Select(Connection& connection,
                              const std::string& condition, List values,
                              Visit visit) const {
  return Select(connection, condition, values, visit,
                [&](const Row& row) { return Damage(connection, row); });
}

absl::Status SqlTable::Select(Connection& connection,
                              const std::string& condition, List values,
                              Visit visit, Visit damaged) const {
  absl::Status visited;
  BEZMAP_RETURN_IF_ERROR(
      connection.Run(absl::StrCat("SELECT ", selection_, " FROM ", name_,
                                  " WHERE ", condition),
                     values, [&](const Row& row) {
                       if (visited.ok())
                         visited = IsSound(row) ? visit(row) : damaged(row);
                     }));
  return visited;
}

bool SqlTable::IsSound(const Row& row, size_t first) const {
  return Checksum(Values(row.values).subspan(first, columns_.size())) ==
         row.Integer(first + columns_.size());
}

std::string SqlTable::Describe(Connection& connection, const Row& row) const {
  // The damage may be in any of these texts, and a message must be UTF-8.
  const bool of_session = columns_[0] == "uid";
  const size_t label = of_session ? 1 : 0;
  std::string subject = noun_;
  if (label < static_cast<size_t>(keys_) && !row.Bytes(label).empty())
    absl::StrAppend(&subject, " '", absl::CHexEscape(row.Bytes(label)), "'");
  if (of_session) {
    std::string session = row.Text(0);
    connection
        .Run("SELECT name FROM sessions WHERE uid = ?1", {row.Bytes(0)},
             [&](const Row& found) { session = found.Text(0); })
        .IgnoreError();
    absl::StrAppend(&subject, " of session '", absl::CHexEscape(session), "'");
  }
  return absl::StrCat("the stored ", subject, " is damaged");
}

absl::Status SqlTable::Damage(Connection& connection, const Row& row) const {
  return absl::DataLossError(
      absl::StrCat(Describe(connection, row), "; ", remedy_));
}

}  // namespace bezmap
