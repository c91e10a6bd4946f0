#ifndef BEZMAP_SERVER_STORE_SQL_POOL_H_
#define BEZMAP_SERVER_STORE_SQL_POOL_H_

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/mutex.h"
#include "server/store/sql/database.h"

namespace bezmap {

// Lends out a database's connections, and commits writes in groups.
// Thread-safe.
class Pool {
 public:
  using Job = std::function<absl::Status(Connection&)>;

  explicit Pool(std::unique_ptr<Database> database)
      : database_(std::move(database)) {}

  bool is_shared() const { return database_->is_shared(); }

  Database& database() const { return *database_; }

  // Runs a job outside any transaction.
  absl::Status With(const Job& job);
  // Runs a job on one moment of the database.
  absl::Status Read(const Job& job);
  // Runs a job in a transaction. Jobs that have to wait for one another anyway,
  // being of one `session` or for a database with one writer, share a commit.
  absl::Status Write(const std::string& session, Connection::Mode mode,
                     const Job& job);

 private:
  struct Waiter {
    const Job& job;
    Connection::Mode mode;
    absl::Status status;
    bool done = false;
    bool leads = false;
    std::condition_variable woken;
  };

  absl::StatusOr<std::unique_ptr<Connection>> Borrow();
  absl::Status Commit(std::span<Waiter* const> group);

  const std::unique_ptr<Database> database_;

  Mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Connection>> idle_ ABSL_GUARDED_BY(mutex_);
  int lent_ ABSL_GUARDED_BY(mutex_) = 0;
  // After a failed attempt to connect, and while the next is made or not yet
  // due, calls fail at once. They can then answer from memory without delay.
  absl::Status outage_ ABSL_GUARDED_BY(mutex_);
  std::chrono::steady_clock::time_point next_attempt_ ABSL_GUARDED_BY(mutex_);
  // A key is present while a group of its jobs is being written.
  std::map<std::string, std::vector<Waiter*>> queues_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_STORE_SQL_POOL_H_
