#ifndef BEZMAP_SERVER_STORE_STORE_H_
#define BEZMAP_SERVER_STORE_STORE_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "bezmap/v1/records.pb.h"
#include "core/problem/sample.h"
#include "proto/api.h"
#include "server/store/ledger.h"
#include "server/store/state.h"

namespace bezmap {

inline constexpr const char* kDataRemedy =
    "upload it again, as repeating `bezmap tune` does";

struct SessionEntry {
  std::string name;
  std::string uid;
  std::string data_version;  // Empty unless its data was uploaded.
  Ledger ledger;
  absl::Status damage;  // If this is DataLoss, the ledger is empty.
};

// What SessionEntry::data_version is for a spec.
std::string UploadedVersion(const v1::SessionSpec& spec);

struct StoredSample {
  std::string id;
  std::shared_ptr<const Sample> sample;
};

// The names after `after` that begin with `prefix`, in order.
struct NameRange {
  std::string prefix;
  std::string after;
  int most = 0;
};

// The aliases, within a transaction.
class AliasTable {
 public:
  virtual ~AliasTable() = default;

  // Those with `name` in any field, which stay locked. None is damaged.
  virtual absl::StatusOr<std::vector<v1::Alias>> Mentioning(
      const std::string& name) = 0;
  virtual absl::Status Put(const v1::Alias& alias) = 0;
  // False if there is none.
  virtual absl::StatusOr<bool> Remove(const std::string& name) = 0;
};

// Moves the aliases that were waiting for a session to converge.
absl::Status PromoteAliases(const std::string& session, AliasTable& table);

// Changes to which sessions, aliases and data there are, which take turns.
class Catalog {
 public:
  virtual ~Catalog() = default;

  virtual AliasTable& aliases() = 0;
  // Keeps the session from changing until the transaction ends.
  virtual absl::StatusOr<std::optional<SessionEntry>> LockSession(
      const std::string& name) = 0;
  virtual absl::Status AddSession(const SessionEntry& entry,
                                  const v1::SessionSpec& spec,
                                  std::shared_ptr<const State> state) = 0;
  virtual absl::Status RemoveSession(const SessionEntry& entry) = 0;
  // Data is there once its first chunk is, which is written last.
  virtual absl::StatusOr<bool> HasData(const std::string& version) = 0;
  virtual absl::StatusOr<int64_t> CountChunks(const std::string& version) = 0;
  virtual absl::StatusOr<bool> IsDataUsed(const std::string& version) = 0;
  virtual absl::Status PutChunk(const std::string& version, int64_t position,
                                absl::string_view content) = 0;
  // The chunks from `first` on.
  virtual absl::Status RemoveData(const std::string& version,
                                  int64_t first) = 0;
};

// Changes to one session, which no other can interleave with.
class Transaction {
 public:
  virtual ~Transaction() = default;

  // Stored as it is left.
  virtual Ledger& ledger() = 0;
  virtual AliasTable& aliases() = 0;
  // False if the id is stored already.
  virtual absl::StatusOr<bool> AddSample(const StoredSample& sample) = 0;
  // Empty if there is none. Its `sample` is null if it was damaged.
  virtual absl::StatusOr<std::optional<StoredSample>> DeleteSample(
      const std::string& id) = 0;
  // The tasks of all the samples that are not damaged.
  virtual absl::StatusOr<std::vector<Task>> SolvedTasks() = 0;
  virtual absl::Status PutState(std::shared_ptr<const State> state,
                                bool map_changed) = 0;
  // Keeps an exact query's answer until it is taken.
  virtual absl::Status Deliver(int64_t number,
                               std::shared_ptr<const Sample> sample,
                               Millis now) = 0;
  // Those from `first` to before `end`, in order.
  virtual absl::StatusOr<Samples> TakeDeliveries(int64_t first,
                                                 int64_t end) = 0;
};

// Where sessions live. Servers only cache what it holds, so several may share
// one. Each write happens whole or not at all. Thread-safe.
//
// NotFound, in any call, means that the session or the data is gone. DataLoss
// names a record that failed its check; lists hold damaged sessions too.
class Store {
 public:
  // Whether a write must outlast a power cut once it has returned.
  enum class Durability { kSynced, kUnsynced };
  using Change = absl::FunctionRef<absl::Status(Transaction&)>;

  virtual ~Store() = default;

  // Whether other processes may be changing it.
  virtual bool is_shared() const = 0;

  // A session by its name or by an alias's.
  absl::StatusOr<SessionEntry> Find(const std::string& name);
  virtual absl::StatusOr<std::vector<SessionEntry>> List(
      const NameRange& range) = 0;
  // Sessions whose SharedOfferTime has come, the earliest first.
  virtual absl::StatusOr<std::vector<SessionEntry>> ListOffering(
      const std::string& prefix, Millis now, int most) = 0;
  // Sessions that are due for a fit.
  virtual absl::StatusOr<std::vector<SessionEntry>> ListDue() = 0;

  virtual absl::StatusOr<v1::SessionSpec> LoadSpec(const std::string& uid) = 0;
  // Shares the map of `known`, which may be null, if that is still the latest.
  // A damaged map is left out if it can be refitted; see State::LoseMap.
  virtual absl::StatusOr<std::shared_ptr<const State>> LoadState(
      const std::string& uid, const Spec& spec, const State* known) = 0;
  // Visits the samples with ids after `after`, in order, until `visit` is
  // false.
  virtual absl::Status ReadSamples(
      const std::string& uid, const std::string& after,
      absl::FunctionRef<bool(StoredSample)> visit) = 0;

  // AlreadyExists if a session or an alias has the name. FailedPrecondition if
  // it needs data that is not stored.
  absl::Status Create(const SessionEntry& entry, const v1::SessionSpec& spec,
                      const std::shared_ptr<const State>& state);
  // `change` may run more than once, and on another thread. The last run
  // counts.
  virtual absl::Status Update(const std::string& uid, Durability durability,
                              Change change) = 0;
  // Also deletes the session's data, unless another session needs it.
  // FailedPrecondition while an alias points to it. `name` may be pinned.
  absl::Status Delete(const std::string& name);

  // Replaces any copy that is stored, and returns the content's version. It
  // writes a little at a time, so other writes go on meanwhile.
  absl::StatusOr<std::string> PutData(const PieceSource& next);
  absl::Status ReadData(const std::string& version,
                        const Sink<v1::Chunk>& sink);

  absl::StatusOr<v1::Alias> SetAlias(const v1::SetAliasRequest& request);
  // A damaged alias has its name alone.
  virtual absl::StatusOr<std::vector<v1::Alias>> ListAliases(
      const NameRange& range) = 0;
  absl::Status DeleteAlias(const std::string& name);

  // Publishes one server's workers, and returns what other servers have
  // published since `since`.
  virtual absl::StatusOr<std::vector<v1::RosterRecord>> ExchangeRosters(
      const std::string& /*server*/, const v1::RosterRecord& /*roster*/,
      Millis /*now*/, Millis /*since*/) {
    return std::vector<v1::RosterRecord>();
  }
  // Drops the rosters, exact answers and half-stored uploads that servers left
  // behind as they died.
  virtual absl::Status DropLeftovers(Millis /*made_before*/) {
    return absl::OkStatus();
  }

 protected:
  // The alias of a name, and the session of that alias or else of the name.
  struct Meaning {
    std::optional<v1::Alias> alias;
    std::optional<SessionEntry> session;
  };

  virtual absl::StatusOr<Meaning> LookUp(const std::string& name) = 0;
  // Synced. `change` must not write before it knows that it will succeed.
  virtual absl::Status ChangeCatalog(
      absl::FunctionRef<absl::Status(Catalog&)> change) = 0;
  // The same for a change that deletes much. It frees the room, and works even
  // on a full disk.
  virtual absl::Status ShrinkCatalog(
      absl::FunctionRef<absl::Status(Catalog&)> change) {
    return ChangeCatalog(change);
  }
  // Where uploads wait until their version is known.
  virtual std::filesystem::path SpoolFolder() const {
    return std::filesystem::temp_directory_path();
  }
  // At most kChunkBytes, and empty past the end.
  virtual absl::StatusOr<std::string> ReadChunk(const std::string& version,
                                                int64_t position) = 0;
};

// Keeps sessions for as long as its process lives, and the samples of large
// built-in problems on a Shelf.
// `lock`, if given, is set to the mutex that all its calls take.
std::unique_ptr<Store> MakeMemoryStore(std::mutex** lock = nullptr);

// `address` is a postgresql:// URI, or the path of an SQLite file, which is
// then held against other servers. Creates the store if need be, and brings an
// older one up to date.
//
// FailedPrecondition, with nothing touched: it is in use, is something else, or
// has a newer format. No error repeats a URI, which may hold a password.
absl::StatusOr<std::unique_ptr<Store>> OpenStore(const std::string& address);

// Copies one moment of a store, which may be in use, to one that is new or
// empty. Either may be of either kind. A damaged map is left out if its session
// has samples; any other damage fails the copy.
absl::Status CopyStore(const std::string& from, const std::string& to);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_STORE_STORE_H_
