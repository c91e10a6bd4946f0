#include "server/sqlite_store.h"

#include <array>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/base/status.h"
#include "proto/map_file.h"
#include "server/sqlite.h"

namespace bezmap {
namespace {

constexpr int64_t kApplicationId = 0x42455A4D;  // "BEZM"
constexpr int64_t kFormatVersion = 1;

// The blobs are the messages of spec.proto, map.proto and records.proto.
constexpr std::array kSchema = {
    "CREATE TABLE sessions (uid BLOB PRIMARY KEY, name BLOB NOT NULL UNIQUE, "
    "data_version BLOB NOT NULL, spec BLOB NOT NULL)",
    "CREATE TABLE states (uid BLOB PRIMARY KEY REFERENCES sessions ON DELETE "
    "CASCADE, record BLOB NOT NULL)",
    "CREATE TABLE maps (uid BLOB PRIMARY KEY REFERENCES sessions ON DELETE "
    "CASCADE, record BLOB NOT NULL)",
    "CREATE TABLE samples (uid BLOB NOT NULL REFERENCES sessions ON DELETE "
    "CASCADE, id BLOB NOT NULL, record BLOB NOT NULL, PRIMARY KEY (uid, id))",
    "CREATE TABLE data (version BLOB NOT NULL, position INTEGER NOT NULL, "
    "content BLOB NOT NULL, PRIMARY KEY (version, position))",
};

absl::Status Prepare(Sqlite& database) {
  // The lock that the first access takes is then never given up.
  BEZMAP_RETURN_IF_ERROR(database.Run("PRAGMA locking_mode = EXCLUSIVE"));
  BEZMAP_ASSIGN_OR_RETURN(
      const int64_t tables,
      database.Integer("SELECT count(*) FROM sqlite_schema"));
  BEZMAP_ASSIGN_OR_RETURN(const int64_t application,
                          database.Integer("PRAGMA application_id"));
  BEZMAP_ASSIGN_OR_RETURN(const int64_t version,
                          database.Integer("PRAGMA user_version"));
  const bool fresh = tables == 0 && application == 0 && version == 0;
  if (!fresh && application != kApplicationId) {
    return NotReady("this is not a bezmap store");
  }
  if (version > kFormatVersion) {
    return NotReady("the store has format version ", version,
                    " and this bezmap reads up to ", kFormatVersion,
                    "; upgrade bezmap");
  }
  std::vector<std::string> steps = {
      "PRAGMA journal_mode = WAL", "PRAGMA synchronous = FULL",
      "PRAGMA journal_size_limit = 67108864", "PRAGMA foreign_keys = ON",
      "BEGIN EXCLUSIVE"};
  if (fresh) {
    steps.insert(steps.end(), kSchema.begin(), kSchema.end());
    steps.push_back(absl::StrCat("PRAGMA application_id = ", kApplicationId));
    steps.push_back(absl::StrCat("PRAGMA user_version = ", kFormatVersion));
  }
  for (const std::string& step : steps) {
    BEZMAP_RETURN_IF_ERROR(database.Run(step));
  }
  return database.Run("COMMIT");
}

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(Sqlite database) : database_(std::move(database)) {}

  absl::StatusOr<std::vector<std::string>> ListUids() override {
    const std::scoped_lock lock(database_mutex_);
    std::vector<std::string> uids;
    BEZMAP_RETURN_IF_ERROR(database_.Run(
        "SELECT uid FROM sessions", {},
        [&](const Sqlite::Row& row) { uids.emplace_back(row.Bytes(0)); }));
    return uids;
  }

  absl::StatusOr<StoredSession> Load(const std::string& uid) override {
    const std::scoped_lock lock(database_mutex_);
    StoredSession session{.uid = uid};
    bool whole = true;
    const auto parse = [&](absl::string_view bytes, auto& message) {
      whole = whole && message.ParseFromArray(bytes.data(),
                                              static_cast<int>(bytes.size()));
    };
    BEZMAP_RETURN_IF_ERROR(database_.Run(
        "SELECT name, spec, record FROM sessions JOIN states USING (uid) "
        "WHERE uid = ?",
        {uid}, [&](const Sqlite::Row& row) {
          session.name = std::string(row.Bytes(0));
          parse(row.Bytes(1), session.spec);
          parse(row.Bytes(2), session.state);
        }));
    BEZMAP_RETURN_IF_ERROR(
        database_.Run("SELECT record FROM maps WHERE uid = ?", {uid},
                      [&](const Sqlite::Row& row) {
                        parse(row.Bytes(0), session.map.emplace());
                      }));
    BEZMAP_RETURN_IF_ERROR(
        database_.Run("SELECT record FROM samples WHERE uid = ?", {uid},
                      [&](const Sqlite::Row& row) {
                        parse(row.Bytes(0), session.samples.emplace_back());
                      }));
    if (session.name.empty()) return NotFound("no session has the uid ", uid);
    if (!whole) {
      return absl::DataLossError(absl::StrCat("the records of session '",
                                              session.name, "' are damaged"));
    }
    return session;
  }

  absl::Status Create(const StoredSession& session) override {
    const v1::SessionSpec& spec = session.spec;
    const bool uploaded =
        spec.has_builtin() && !spec.builtin().stays_with_workers();
    const std::string version = uploaded ? spec.data_version() : "";
    return Write([&]() -> absl::Status {
      BEZMAP_ASSIGN_OR_RETURN(const int64_t chunks, CountChunks(version));
      if (uploaded && chunks == 0) {
        return NotReady("the data ", version, " must be uploaded first");
      }
      BEZMAP_RETURN_IF_ERROR(database_.Run(
          "INSERT INTO sessions VALUES (?, ?, ?, ?)",
          {session.uid, session.name, version, spec.SerializeAsString()}));
      return database_.Run("INSERT INTO states VALUES (?, ?)",
                           {session.uid, session.state.SerializeAsString()});
    });
  }

  absl::Status Commit(const std::string& uid, const Change& change) override {
    // Encoded here, so that the writer spends its time on the disk alone.
    std::vector<std::string> samples;
    samples.reserve(change.added_samples.size());
    for (const v1::SampleRecord& record : change.added_samples) {
      samples.push_back(record.SerializeAsString());
    }
    const Map* map = change.map.value_or(nullptr);
    const std::string encoded_map =
        map != nullptr ? ToProto(*map).SerializeAsString() : "";
    return Write([&]() -> absl::Status {
      BEZMAP_ASSIGN_OR_RETURN(
          const int64_t found,
          database_.Integer("SELECT 1 FROM sessions WHERE uid = ?", {uid}));
      if (found == 0) return NotFound("the session has been deleted");
      for (size_t i = 0; i < samples.size(); ++i) {
        BEZMAP_RETURN_IF_ERROR(database_.Run(
            "INSERT INTO samples VALUES (?, ?, ?)",
            {uid, change.added_samples[i].sample().id(), samples[i]}));
      }
      if (change.deleted_sample) {
        BEZMAP_RETURN_IF_ERROR(
            database_.Run("DELETE FROM samples WHERE uid = ? AND id = ?",
                          {uid, *change.deleted_sample}));
      }
      if (change.state) {
        BEZMAP_RETURN_IF_ERROR(
            database_.Run("REPLACE INTO states VALUES (?, ?)",
                          {uid, change.state->SerializeAsString()}));
      }
      if (!change.map) return absl::OkStatus();
      return map == nullptr
                 ? database_.Run("DELETE FROM maps WHERE uid = ?", {uid})
                 : database_.Run("REPLACE INTO maps VALUES (?, ?)",
                                 {uid, encoded_map});
    });
  }

  absl::Status Delete(const std::string& uid) override {
    return Write([&]() -> absl::Status {
      BEZMAP_RETURN_IF_ERROR(database_.Run(
          "DELETE FROM data WHERE version IN (SELECT data_version FROM "
          "sessions "
          "WHERE uid = ?1 EXCEPT SELECT data_version FROM sessions "
          "WHERE uid <> ?1)",
          {uid}));
      return database_.Run("DELETE FROM sessions WHERE uid = ?", {uid});
    });
  }

  absl::Status PutData(const std::string& version,
                       absl::string_view content) override {
    return Write([&]() -> absl::Status {
      for (size_t at = 0; at < content.size(); at += kChunkBytes) {
        BEZMAP_RETURN_IF_ERROR(
            database_.Run("INSERT OR IGNORE INTO data VALUES (?, ?, ?)",
                          {version, static_cast<int64_t>(at / kChunkBytes),
                           content.substr(at, kChunkBytes)}));
      }
      return absl::OkStatus();
    });
  }

  absl::Status ReadData(const std::string& version,
                        const Sink<v1::Chunk>& sink) override {
    std::unique_lock lock(database_mutex_);
    BEZMAP_ASSIGN_OR_RETURN(const int64_t chunks, CountChunks(version));
    for (int64_t position = 0; position == 0 || position < chunks; ++position) {
      v1::Chunk chunk;
      BEZMAP_RETURN_IF_ERROR(database_.Run(
          "SELECT content FROM data WHERE version = ? AND position = ?",
          {version, position}, [&](const Sqlite::Row& row) {
            chunk.set_content(std::string(row.Bytes(0)));
          }));
      if (chunk.content().empty())
        return NotFound("no data is named ", version);
      // A slow reader must not hold up the writer.
      lock.unlock();
      if (!sink(chunk))
        return absl::CancelledError("the download was cut short");
      lock.lock();
    }
    return absl::OkStatus();
  }

 private:
  struct Job {
    absl::FunctionRef<absl::Status()> run;
    absl::Status status;
    bool done = false;
  };

  absl::StatusOr<int64_t> CountChunks(const std::string& version) {
    return database_.Integer("SELECT count(*) FROM data WHERE version = ?",
                             {version});
  }

  // Group commit: whoever finds no writer at work writes all that is queued.
  absl::Status Write(absl::FunctionRef<absl::Status()> run) {
    Job job{run, {}};
    std::unique_lock lock(queue_mutex_);
    queue_.push_back(&job);
    written_.wait(lock, [&] { return job.done || !writing_; });
    if (job.done) return job.status;
    writing_ = true;
    const std::vector<Job*> group = std::exchange(queue_, {});
    lock.unlock();
    // One job's failure must not fail the others, so they go again, alone.
    if (const absl::Status status = Transact(group); !status.ok()) {
      for (Job* member : group) {
        member->status = group.size() == 1 ? status : Transact({member});
      }
    }
    lock.lock();
    for (Job* member : group) member->done = true;
    writing_ = false;
    written_.notify_all();
    return job.status;
  }

  absl::Status Transact(const std::vector<Job*>& group) {
    const std::scoped_lock lock(database_mutex_);
    absl::Status status = database_.Run("BEGIN IMMEDIATE");
    for (Job* job : group) {
      if (status.ok()) status = job->run();
    }
    if (status.ok()) status = database_.Run("COMMIT");
    if (database_.InTransaction()) status.Update(database_.Run("ROLLBACK"));
    return status;
  }

  std::mutex database_mutex_;
  Sqlite database_;  // Guarded by database_mutex_.

  std::mutex queue_mutex_;
  std::condition_variable written_;
  std::vector<Job*> queue_;  // Guarded by queue_mutex_.
  bool writing_ = false;     // Guarded by queue_mutex_.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(
    const std::string& path) {
  BEZMAP_ASSIGN_OR_RETURN(Sqlite database, At(Sqlite::Open(path), path));
  BEZMAP_RETURN_IF_ERROR(At(Prepare(database), path));
  return std::make_unique<SqliteStore>(std::move(database));
}

}  // namespace bezmap
