#ifndef BEZMAP_SERVER_STORE_SQL_RECORDS_H_
#define BEZMAP_SERVER_STORE_SQL_RECORDS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/store/sql/table.h"
#include "server/store/store.h"

namespace bezmap {

// A session's rows, read and written on one connection. Store says what each
// does.

bool ParseRecord(absl::string_view bytes,
                 google::protobuf::MessageLite& message);

absl::StatusOr<v1::SessionSpec> ReadSpec(Connection& connection,
                                         const std::string& uid);
// Needs a transaction.
absl::StatusOr<std::shared_ptr<const State>> ReadState(Connection& connection,
                                                       const std::string& uid,
                                                       const Spec& spec,
                                                       const State* known);
absl::Status ReadSampleRows(Connection& connection, const std::string& uid,
                            std::string after,
                            absl::FunctionRef<bool(StoredSample)> visit);

// Others that do the same wait until the transaction ends.
absl::StatusOr<Ledger> ReadLedger(Connection& connection,
                                  const std::string& uid);
absl::Status WriteLedger(Connection& connection, const std::string& uid,
                         const Ledger& ledger);

// From a row that begins with the columns of kAliases.
v1::Alias AliasOf(const Connection::Row& row);

class SqlAliases final : public AliasTable {
 public:
  explicit SqlAliases(Connection& connection) : connection_(connection) {}

  absl::StatusOr<std::vector<v1::Alias>> Mentioning(
      const std::string& name) override;
  absl::Status Put(const v1::Alias& alias) override;
  absl::StatusOr<bool> Remove(const std::string& name) override;

 private:
  Connection& connection_;
};

class SqlTransaction final : public Transaction {
 public:
  SqlTransaction(Connection& connection, const std::string& uid, Ledger ledger)
      : connection_(connection),
        uid_(uid),
        ledger_(std::move(ledger)),
        aliases_(connection) {}

  Ledger& ledger() override { return ledger_; }
  AliasTable& aliases() override { return aliases_; }
  absl::StatusOr<bool> AddSample(const StoredSample& sample) override;
  absl::StatusOr<std::optional<StoredSample>> DeleteSample(
      const std::string& id) override;
  absl::StatusOr<std::vector<Task>> SolvedTasks() override;
  absl::Status PutState(std::shared_ptr<const State> state,
                        bool map_changed) override;
  absl::Status Deliver(int64_t number, std::shared_ptr<const Sample> sample,
                       Millis now) override;
  absl::StatusOr<Samples> TakeDeliveries(int64_t first, int64_t end) override;

 private:
  Connection& connection_;
  const std::string& uid_;
  Ledger ledger_;
  SqlAliases aliases_;
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_STORE_SQL_RECORDS_H_
