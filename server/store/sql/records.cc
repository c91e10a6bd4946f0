#include "server/store/sql/records.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/status.h"
#include "proto/map_file.h"
#include "proto/records.h"

namespace bezmap {
namespace {

using Row = Connection::Row;

// Samples are fetched about this many bytes at a time, which bounds what the
// database's client buffers. Pages grow by kPageGrowth until then.
constexpr size_t kFetchBytes = size_t{1} << 20U;
constexpr int64_t kPageGrowth = 8;

// A row's last column. One that was damaged before rows had checksums passes
// its check, and may fail here.
template <typename Message>
absl::Status ParseRow(Connection& connection, const SqlTable& table,
                      const Row& row, Message& message) {
  return ParseRecord(row.Bytes(table.columns().size() - 1), message)
             ? absl::OkStatus()
             : table.Damage(connection, row);
}

// The record that every session has in `table`.
template <typename Message>
absl::StatusOr<Message> ReadRecord(Connection& connection,
                                   const SqlTable& table,
                                   const std::string& uid, bool lock = false) {
  Message message;
  bool found = false;
  BEZMAP_RETURN_IF_ERROR(table.Select(
      connection, absl::StrCat("uid = ?1", lock ? connection.for_update() : ""),
      {uid}, [&](const Row& row) {
        found = true;
        return ParseRow(connection, table, row, message);
      }));
  if (found) return message;
  BEZMAP_ASSIGN_OR_RETURN(
      const int64_t sessions,
      connection.Integer("SELECT count(*) FROM sessions WHERE uid = ?1",
                         {uid}));
  if (sessions == 0) return NotFound("the session has been deleted");
  return table.Damage(connection, {{uid}});
}

absl::StatusOr<std::shared_ptr<const Sample>> SampleOf(Connection& connection,
                                                       const SqlTable& table,
                                                       const Row& row) {
  v1::SampleRecord record;
  BEZMAP_RETURN_IF_ERROR(ParseRow(connection, table, row, record));
  return std::make_shared<Sample>(FromRecord(record));
}

absl::StatusOr<std::shared_ptr<const Map>> ReadMap(Connection& connection,
                                                   const std::string& uid,
                                                   const Spec& spec) {
  BEZMAP_ASSIGN_OR_RETURN(const auto record,
                          ReadRecord<v1::Map>(connection, kMaps, uid));
  auto map = FromProto(record, spec.problem);
  if (map.ok()) return map;
  return kMaps.Damage(connection, {{uid}});
}

}  // namespace

bool ParseRecord(absl::string_view bytes,
                 google::protobuf::MessageLite& message) {
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

absl::StatusOr<v1::SessionSpec> ReadSpec(Connection& connection,
                                         const std::string& uid) {
  return ReadRecord<v1::SessionSpec>(connection, kSpecs, uid);
}

absl::StatusOr<std::shared_ptr<const State>> ReadState(Connection& connection,
                                                       const std::string& uid,
                                                       const Spec& spec,
                                                       const State* known) {
  BEZMAP_ASSIGN_OR_RETURN(
      const auto record, ReadRecord<v1::StateRecord>(connection, kStates, uid));

  BEZMAP_ASSIGN_OR_RETURN(State parsed, FromRecord(record, *spec.problem));
  auto state = std::make_shared<State>(std::move(parsed));
  BEZMAP_ASSIGN_OR_RETURN(
      const int64_t maps,
      connection.Integer("SELECT count(*) FROM maps WHERE uid = ?1", {uid}));
  if (maps == 0 && state->MayLackMap()) return state;
  if (known != nullptr && known->map_version == state->map_version)
    state->map = known->map;
  if (state->map) return state;
  absl::StatusOr<std::shared_ptr<const Map>> map =
      ReadMap(connection, uid, spec);
  if (absl::IsDataLoss(map.status()) && state->LoseMap()) return state;
  BEZMAP_ASSIGN_OR_RETURN(state->map, std::move(map));
  return state;
}

absl::Status ReadSampleRows(Connection& connection, const std::string& uid,
                            std::string after,
                            absl::FunctionRef<bool(StoredSample)> visit) {
  size_t largest = 1;
  bool wanted = true;
  for (int64_t limit = kPageGrowth; wanted;
       limit = std::min(kPageGrowth * limit,
                        static_cast<int64_t>(1 + kFetchBytes / largest))) {
    int64_t rows = 0;
    const std::string start = after;
    BEZMAP_RETURN_IF_ERROR(kSamples.Select(
        connection, "uid = ?1 AND id > ?2 ORDER BY id LIMIT ?3",
        {uid, start, limit}, [&](const Row& row) -> absl::Status {
          if (!wanted) return absl::OkStatus();
          BEZMAP_ASSIGN_OR_RETURN(auto sample,
                                  SampleOf(connection, kSamples, row));
          ++rows;
          after = row.Text(1);
          largest = std::max(largest, row.Bytes(2).size());
          wanted = visit({after, std::move(sample)});
          return absl::OkStatus();
        }));
    if (rows < limit) break;
  }
  return absl::OkStatus();
}

absl::StatusOr<Ledger> ReadLedger(Connection& connection,
                                  const std::string& uid) {
  return ReadRecord<Ledger>(connection, kLedgers, uid, /*lock=*/true);
}

absl::Status WriteLedger(Connection& connection, const std::string& uid,
                         const Ledger& ledger) {
  return kLedgers.Put(
      connection, {uid, int64_t{IsDue(ledger) ? 1 : 0}, SharedOfferTime(ledger),
                   ledger.SerializeAsString()});
}

v1::Alias AliasOf(const Row& row) {
  v1::Alias alias;
  alias.set_name(row.Text(0));
  alias.set_session(row.Text(1));
  alias.set_previous(row.Text(2));
  alias.set_pending(row.Text(3));
  return alias;
}

absl::StatusOr<std::vector<v1::Alias>> SqlAliases::Mentioning(
    const std::string& name) {
  std::vector<v1::Alias> aliases;
  const auto keep = [&](const Row& row) {
    aliases.push_back(AliasOf(row));
    return absl::OkStatus();
  };
  BEZMAP_RETURN_IF_ERROR(kAliases.Select(
      connection_,
      absl::StrCat("?1 IN (name, session, previous, pending) ORDER BY name",
                   connection_.for_update()),
      {name}, keep, SqlTable::Skip));
  return aliases;
}

absl::Status SqlAliases::Put(const v1::Alias& alias) {
  return kAliases.Put(connection_, {alias.name(), alias.session(),
                                    alias.previous(), alias.pending()});
}

absl::StatusOr<bool> SqlAliases::Remove(const std::string& name) {
  BEZMAP_ASSIGN_OR_RETURN(
      const int64_t removed,
      connection_.Execute("DELETE FROM aliases WHERE name = ?1",
                          std::array<Connection::Value, 1>{name}, {}));
  return removed > 0;
}

absl::StatusOr<bool> SqlTransaction::AddSample(const StoredSample& sample) {
  const std::string record =
      ToRecord(*sample.sample, sample.id).SerializeAsString();
  return kSamples.Add(
      connection_, std::array<Connection::Value, 3>{uid_, sample.id, record});
}

absl::StatusOr<std::optional<StoredSample>> SqlTransaction::DeleteSample(
    const std::string& id) {
  std::optional<StoredSample> deleted;
  const auto sound = [&](const Row& row) {
    deleted = {id, SampleOf(connection_, kSamples, row).value_or(nullptr)};
    return absl::OkStatus();
  };
  const auto damaged = [&](const Row& /*row*/) {
    deleted = {id, nullptr};
    return absl::OkStatus();
  };
  BEZMAP_RETURN_IF_ERROR(kSamples.Select(connection_, "uid = ?1 AND id = ?2",
                                         {uid_, id}, sound, damaged));
  BEZMAP_RETURN_IF_ERROR(connection_.Run(
      "DELETE FROM samples WHERE uid = ?1 AND id = ?2", {uid_, id}));
  return deleted;
}

absl::StatusOr<std::vector<Task>> SqlTransaction::SolvedTasks() {
  std::vector<Task> tasks;
  const auto keep = [&](const Row& row) {
    if (const auto sample = SampleOf(connection_, kSamples, row); sample.ok())
      tasks.push_back((*sample)->task);
    return absl::OkStatus();
  };
  BEZMAP_RETURN_IF_ERROR(
      kSamples.Select(connection_, "uid = ?1", {uid_}, keep, SqlTable::Skip));
  return tasks;
}

absl::Status SqlTransaction::PutState(std::shared_ptr<const State> state,
                                      bool map_changed) {
  BEZMAP_RETURN_IF_ERROR(
      kStates.Put(connection_, {uid_, ToRecord(*state).SerializeAsString()}));
  if (!state->map)
    return connection_.Run("DELETE FROM maps WHERE uid = ?1", {uid_});
  if (!map_changed) return absl::OkStatus();
  const std::string record = ToProto(*state->map).SerializeAsString();
  return kMaps.Put(connection_, {uid_, record});
}

absl::Status SqlTransaction::Deliver(int64_t number,
                                     std::shared_ptr<const Sample> sample,
                                     Millis now) {
  return kDeliveries.Put(
      connection_,
      {uid_, number, now, ToRecord(*sample, "").SerializeAsString()});
}

absl::StatusOr<Samples> SqlTransaction::TakeDeliveries(int64_t first,
                                                       int64_t end) {
  const std::string those = "uid = ?1 AND number >= ?2 AND number < ?3";
  Samples samples;
  BEZMAP_RETURN_IF_ERROR(kDeliveries.Select(
      connection_, those + " ORDER BY number", {uid_, first, end},
      [&](const Row& row) -> absl::Status {
        BEZMAP_ASSIGN_OR_RETURN(samples.emplace_back(),
                                SampleOf(connection_, kDeliveries, row));
        return absl::OkStatus();
      }));
  BEZMAP_RETURN_IF_ERROR(connection_.Run(
      "DELETE FROM deliveries WHERE " + those, {uid_, first, end}));
  return samples;
}

}  // namespace bezmap
