#include "server/store/sql/records.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "proto/map_file.h"
#include "proto/records.h"

namespace bezmap {
namespace {

using Row = Connection::Row;

// Samples are fetched about this many bytes at a time.
constexpr size_t kFetchBytes = size_t{1} << 20U;

// False if the query has no row.
absl::StatusOr<bool> ReadMessage(Connection& connection, const std::string& sql,
                                 const std::string& uid,
                                 google::protobuf::MessageLite& message) {
  absl::StatusOr<bool> found = false;
  BEZMAP_RETURN_IF_ERROR(connection.Run(sql, {uid}, [&](const Row& row) {
    const absl::Status parsed = ParseRecord(row.Bytes(0), message);
    found = parsed.ok() ? absl::StatusOr<bool>(true) : parsed;
  }));
  return found;
}

template <typename Message>
absl::StatusOr<Message> ReadRequired(Connection& connection,
                                     const std::string& sql,
                                     const std::string& uid) {
  Message message;
  BEZMAP_ASSIGN_OR_RETURN(const bool found,
                          ReadMessage(connection, sql, uid, message));
  if (!found) return NotFound("the session has been deleted");
  return message;
}

absl::StatusOr<std::vector<StoredSample>> Fetch(
    Connection& connection, const std::string& sql,
    std::initializer_list<Connection::Value> values,
    size_t* largest = nullptr) {
  std::vector<StoredSample> samples;
  absl::Status parsed;
  v1::SampleRecord record;
  BEZMAP_RETURN_IF_ERROR(connection.Run(sql, values, [&](const Row& row) {
    parsed.Update(ParseRecord(row.Bytes(0), record));
    samples.push_back(
        {record.sample().id(), std::make_shared<Sample>(FromRecord(record))});
    if (largest != nullptr) *largest = std::max(*largest, row.Bytes(0).size());
  }));
  BEZMAP_RETURN_IF_ERROR(parsed);
  return samples;
}

}  // namespace

absl::Status ParseRecord(absl::string_view bytes,
                         google::protobuf::MessageLite& message) {
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    return absl::OkStatus();
  return absl::DataLossError("a record in the store is damaged");
}

absl::StatusOr<v1::SessionSpec> ReadSpec(Connection& connection,
                                         const std::string& uid) {
  return ReadRequired<v1::SessionSpec>(
      connection, "SELECT spec FROM sessions WHERE uid = ?1", uid);
}

absl::StatusOr<std::shared_ptr<const State>> ReadState(Connection& connection,
                                                       const std::string& uid,
                                                       const Spec& spec,
                                                       const State* known) {
  BEZMAP_ASSIGN_OR_RETURN(
      const auto record,
      ReadRequired<v1::StateRecord>(
          connection, "SELECT record FROM states WHERE uid = ?1", uid));
  auto state = std::make_shared<State>(FromRecord(record));
  BEZMAP_ASSIGN_OR_RETURN(
      const int64_t maps,
      connection.Integer("SELECT count(*) FROM maps WHERE uid = ?1", {uid}));
  if (maps == 0) return state;
  if (known != nullptr && known->map_version == state->map_version)
    state->map = known->map;
  if (state->map) return state;
  BEZMAP_ASSIGN_OR_RETURN(
      const auto map,
      ReadRequired<v1::Map>(connection,
                            "SELECT record FROM maps WHERE uid = ?1", uid));
  BEZMAP_ASSIGN_OR_RETURN(state->map, FromProto(map, spec.problem));
  return state;
}

absl::Status ReadSampleRows(Connection& connection, const std::string& uid,
                            std::string after,
                            absl::FunctionRef<bool(StoredSample)> visit) {
  size_t largest = 1;
  for (int64_t limit = 8;;
       limit = std::min(8 * limit,
                        static_cast<int64_t>(1 + kFetchBytes / largest))) {
    BEZMAP_ASSIGN_OR_RETURN(std::vector<StoredSample> samples,
                            Fetch(connection,
                                  "SELECT record FROM samples WHERE uid = ?1 "
                                  "AND id > ?2 ORDER BY id LIMIT ?3",
                                  {uid, after, limit}, &largest));
    if (!samples.empty()) after = samples.back().id;
    for (StoredSample& sample : samples) {
      if (!visit(std::move(sample))) return absl::OkStatus();
    }
    if (std::ssize(samples) < limit) return absl::OkStatus();
  }
}

absl::StatusOr<Ledger> ReadLedger(Connection& connection,
                                  const std::string& uid, bool lock) {
  return ReadRequired<Ledger>(
      connection,
      absl::StrCat("SELECT record FROM ledgers WHERE uid = ?1",
                   lock ? " FOR UPDATE" : ""),
      uid);
}

absl::Status WriteLedger(Connection& connection, const std::string& uid,
                         const Ledger& ledger) {
  return connection.Run(
      "INSERT INTO ledgers VALUES (?1, ?2, ?3, ?4) ON CONFLICT (uid) DO UPDATE "
      "SET "
      "due = excluded.due, offer_time = excluded.offer_time, record = "
      "excluded.record",
      {uid, int64_t{IsDue(ledger) ? 1 : 0},
       ledger.builtin() ? OfferTime(ledger) : kNever,
       ledger.SerializeAsString()});
}

absl::StatusOr<bool> SqlTransaction::AddSample(const StoredSample& sample) {
  const std::string record =
      ToRecord(*sample.sample, sample.id).SerializeAsString();
  BEZMAP_ASSIGN_OR_RETURN(
      const int64_t added,
      connection_.Execute(
          "INSERT INTO samples VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
          std::array<Connection::Value, 3>{uid_, sample.id, record}, {}));
  return added > 0;
}

absl::StatusOr<std::shared_ptr<const Sample>> SqlTransaction::DeleteSample(
    const std::string& id) {
  BEZMAP_ASSIGN_OR_RETURN(
      const std::vector<StoredSample> deleted,
      Fetch(connection_,
            "DELETE FROM samples WHERE uid = ?1 AND id = ?2 RETURNING record",
            {uid_, id}));
  return deleted.empty() ? nullptr : deleted[0].sample;
}

absl::Status SqlTransaction::PutState(std::shared_ptr<const State> state,
                                      bool map_changed) {
  const auto put = [&](const char* table, const std::string& record) {
    return connection_.Run(absl::StrCat("INSERT INTO ", table,
                                        " VALUES (?1, ?2) ON CONFLICT (uid) DO "
                                        "UPDATE SET record = excluded.record"),
                           {uid_, record});
  };
  BEZMAP_RETURN_IF_ERROR(put("states", ToRecord(*state).SerializeAsString()));
  if (!map_changed) return absl::OkStatus();
  if (!state->map)
    return connection_.Run("DELETE FROM maps WHERE uid = ?1", {uid_});
  const std::string record = ToProto(*state->map).SerializeAsString();
  return put("maps", record);
}

absl::Status SqlTransaction::PromoteAliases() {
  return connection_.Run(
      "UPDATE aliases SET previous = session, session = pending, pending = ?2 "
      "WHERE pending = (SELECT name FROM sessions WHERE uid = ?1)",
      {uid_, ""});
}

absl::Status SqlTransaction::Deliver(int64_t number,
                                     std::shared_ptr<const Sample> sample,
                                     Millis now) {
  return connection_.Run(
      "INSERT INTO deliveries VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
      {uid_, number, now, ToRecord(*sample, "").SerializeAsString()});
}

absl::StatusOr<Samples> SqlTransaction::TakeDeliveries(int64_t first,
                                                       int64_t end) {
  constexpr const char* kThose =
      "FROM deliveries WHERE uid = ?1 AND number >= ?2 AND number < ?3";
  BEZMAP_ASSIGN_OR_RETURN(
      const std::vector<StoredSample> taken,
      Fetch(connection_,
            absl::StrCat("SELECT record ", kThose, " ORDER BY number"),
            {uid_, first, end}));
  BEZMAP_RETURN_IF_ERROR(
      connection_.Run(absl::StrCat("DELETE ", kThose), {uid_, first, end}));
  Samples samples(taken.size());
  std::ranges::transform(taken, samples.begin(), &StoredSample::sample);
  return samples;
}

}  // namespace bezmap
