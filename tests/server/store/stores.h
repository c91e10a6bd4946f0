#ifndef BEZMAP_TESTS_SERVER_STORE_STORES_H_
#define BEZMAP_TESTS_SERVER_STORE_STORES_H_

#include <cstdlib>
#include <memory>
#include <string>

#include "server/session/roster.h"
#include "server/store/sql/database.h"
#include "server/store/store.h"
#include "tests/support.h"

namespace bezmap {

// For tests that run on each kind of store, which is their parameter: "memory",
// "sqlite" or "postgres".
class OnEachStore : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() != "postgres") return;
    // tests/e2e/postgres.py sets it, to a URI that a database's name completes.
    const char* server = secure_getenv("BEZMAP_TEST_POSTGRES");
    if (server == nullptr && secure_getenv("BEZMAP_NO_SKIPS") == nullptr)
      GTEST_SKIP() << "there is no PostgreSQL; ./dev test starts one";
    ASSERT_NE(server, nullptr) << "run this through ./dev test";
    const std::string name = "test_" + NewUid();
    address_ = std::string(server) + "postgres";
    ASSERT_THAT(RunSql("CREATE DATABASE " + name), IsOk());
    address_ = server + name;
  }

  std::unique_ptr<Store> Open() const {
    return GetParam() == "memory" ? MakeMemoryStore()
                                  : OpenStore(address_).value();
  }

  absl::Status RunSql(const std::string& sql) const {
    const auto database =
        (GetParam() == "postgres" ? OpenPostgres(address_, true)
                                  : OpenSqlite(address_, false))
            .value();
    return database->Connect().value()->Run(sql);
  }

  Scratch scratch_;
  std::string address_ = scratch_.Path("store.db");
};

inline std::string NameOfStore(
    const testing::TestParamInfo<std::string>& named) {
  return named.param;
}

}  // namespace bezmap

#endif  // BEZMAP_TESTS_SERVER_STORE_STORES_H_
