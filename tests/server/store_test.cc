#include <thread>

#include "client/files.h"
#include "server/sqlite.h"
#include "server/sqlite_store.h"
#include "tests/support.h"

namespace bezmap {
namespace {

Change Adding(const std::vector<std::string>& ids) {
  Change change;
  for (const std::string& id : ids) {
    change.added_samples.emplace_back().mutable_sample()->set_id(id);
  }
  return change;
}

class StoreTest : public testing::Test {
 protected:
  Scratch scratch_;
  std::string path_ = scratch_.Path("store.db");
  std::unique_ptr<Store> store_ = OpenSqliteStore(path_).value();
};

TEST_F(StoreTest, KeepsConcurrentWritesAndFailsOnlyTheBadOnes) {
  ASSERT_THAT(store_->Create({"a", "uid"}), IsOk());
  ASSERT_THAT(store_->Commit("uid", Adding({"taken"})), IsOk());
  {
    std::vector<std::jthread> writers(8);
    for (int w = 0; w < 8; ++w) {
      writers[w] = std::jthread([&, w] {
        for (int i = 0; i < 20; ++i) {
          const std::string id = std::to_string(w * 100 + i);
          const bool good = i % 5 != 0;
          EXPECT_EQ(
              store_->Commit("uid", Adding({id, good ? id + "b" : "taken"}))
                  .ok(),
              good);
        }
      });
    }
  }
  store_.reset();
  EXPECT_EQ(OpenSqliteStore(path_).value()->Load("uid")->samples.size(),
            1 + 8 * 16 * 2);
}

TEST_F(StoreTest, DeletesDataWithTheLastSessionThatUsesIt) {
  v1::SessionSpec spec;
  spec.mutable_builtin();
  spec.set_data_version("hash");
  EXPECT_THAT(store_->Create({"a", "1", spec}),
              FailsWith("must be uploaded first"));
  const std::string content(kChunkBytes * 5 / 2, 'x');
  ASSERT_THAT(store_->PutData("hash", content), IsOk());
  ASSERT_THAT(store_->Create({"a", "1", spec}), IsOk());
  ASSERT_THAT(store_->Create({"b", "2", spec}), IsOk());
  ASSERT_THAT(store_->Delete("1"), IsOk());
  std::string read;
  EXPECT_THAT(store_->ReadData("hash", AppendTo(read)), IsOk());
  EXPECT_TRUE(read == content);
  ASSERT_THAT(store_->Delete("2"), IsOk());
  EXPECT_THAT(store_->ReadData("hash", AppendTo(read)), FailsWith("NOT_FOUND"));
  EXPECT_THAT(store_->Commit("2", Adding({"late"})), FailsWith("deleted"));
}

TEST_F(StoreTest, RefusesAStoreInUse) {
  EXPECT_THAT(OpenSqliteStore(path_), FailsWith("another process"));
}

TEST_F(StoreTest, LeavesNewerAndForeignFilesUntouched) {
  store_.reset();
  ASSERT_THAT(Sqlite::Open(path_)->Run("PRAGMA user_version = 99"), IsOk());
  ASSERT_THAT(
      Sqlite::Open(scratch_.Path("other.db"))->Run("CREATE TABLE t (x)"),
      IsOk());
  for (const auto& [path, cause] :
       {std::pair{path_, "format version 99"},
        {scratch_.Path("other.db"), "not a bezmap store"},
        {scratch_.Write("a,b\n1,2\n"), "not a bezmap store"}}) {
    const std::string before = ReadFile(path).value();
    EXPECT_THAT(OpenSqliteStore(path), FailsWith(cause));
    EXPECT_TRUE(ReadFile(path).value() == before);
  }
}

}  // namespace

}  // namespace bezmap
