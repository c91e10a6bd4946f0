// What every store with a database promises.
#include <atomic>
#include <thread>

#include "core/base/status.h"
#include "io/files.h"
#include "proto/digest.h"
#include "tests/server/store/stores.h"

namespace bezmap {
namespace {

constexpr Store::Durability kSynced = Store::Durability::kSynced;

class StoreTest : public OnEachStore {
 protected:
  void SetUp() override {
    OnEachStore::SetUp();
    if (!HasFatalFailure() && !IsSkipped()) store_ = Open();
  }

  absl::Status Create(const std::string& name,
                      const v1::SessionSpec& spec = {}) {
    return store_->Create({name, "uid-" + name, UploadedVersion(spec)}, spec,
                          std::make_shared<State>());
  }

  // Adds the samples and counts them, and then fails if it is to.
  absl::Status Add(const std::string& name, const std::vector<std::string>& ids,
                   bool fail = false) {
    return store_->Update(
        "uid-" + name, kSynced, [&](Transaction& transaction) -> absl::Status {
          for (const std::string& id : ids) {
            const auto sample = std::make_shared<Sample>(
                Sample{.solution = Vector::Constant(1, 0.1 + 1e-12)});
            BEZMAP_ASSIGN_OR_RETURN(const bool added,
                                    transaction.AddSample({id, sample}));
            if (added) CountSample(Role::kUnrequested, 1, transaction.ledger());
          }
          return fail ? Invalid("refused") : absl::OkStatus();
        });
  }

  // Checks that they are in order, and exact.
  static int CountSamples(Store& store, const std::string& name) {
    int count = 0;
    std::string last;
    EXPECT_THAT(store.ReadSamples(
                    "uid-" + name, "",
                    [&](const StoredSample& stored) {
                      EXPECT_LT(std::exchange(last, stored.id), stored.id);
                      EXPECT_EQ(stored.sample->solution[0], 0.1 + 1e-12);
                      return ++count > 0;
                    }),
                IsOk());
    return count;
  }

  std::unique_ptr<Store> store_;
};

TEST_P(StoreTest, KeepsConcurrentWritesOnceAndFailsOnlyTheBadOnes) {
  ASSERT_THAT(Create("a"), IsOk());
  {
    std::vector<std::jthread> writers(8);
    for (int w = 0; w < 8; ++w) {
      writers[w] = std::jthread([&, w] {
        for (int i = 0; i < 20; ++i) {
          const std::vector<std::string> ids = {std::to_string(w * 100 + i),
                                                std::string("\0\xC3\xA9", 3)};
          EXPECT_EQ(Add("a", ids, i % 5 == 0).ok(), i % 5 != 0);
        }
      });
    }
  }
  store_.reset();
  store_ = Open();
  EXPECT_EQ(CountSamples(*store_, "a"), 1 + 8 * 16);
  EXPECT_EQ(store_->Find("a")->ledger.samples(), 1 + 8 * 16);
  EXPECT_THAT(store_->ListDue().value(),
              testing::ElementsAre(testing::Field(&SessionEntry::name, "a")));
}

TEST_P(StoreTest, DeletesDataWithTheLastSessionThatUsesIt) {
  v1::SessionSpec spec;
  spec.mutable_builtin();
  const std::string content(kChunkBytes * 5 / 2, 'x');
  const std::string version = HexSha256({content});
  spec.set_data_version(version);
  EXPECT_THAT(Create("a", spec), FailsWith("must be uploaded first"));
  ASSERT_EQ(store_->PutData(PiecesOf(content)).value(), version);
  ASSERT_THAT(Create("a", spec), IsOk());
  ASSERT_THAT(Create("b", spec), IsOk());
  EXPECT_THAT(Create("b", spec), FailsWith("ALREADY_EXISTS"));
  ASSERT_THAT(store_->Delete("a"), IsOk());
  std::string read;
  EXPECT_THAT(store_->ReadData(version, AppendTo(read)), IsOk());
  EXPECT_TRUE(read == content);
  ASSERT_THAT(store_->Delete("b"), IsOk());
  EXPECT_THAT(store_->ReadData(version, AppendTo(read)),
              FailsWith("NOT_FOUND"));
  EXPECT_THAT(Add("b", {"late"}), FailsWith("deleted"));
}

TEST_P(StoreTest, ACopyTakenDuringWritesIsOfOneMoment) {
  ASSERT_THAT(Create("a"), IsOk());
  std::vector<std::string> ids(1000);
  for (int i = 0; i < 1000; ++i) ids[i] = std::to_string(i);
  ASSERT_THAT(Add("a", ids), IsOk());
  const std::jthread writer([&](const std::stop_token& stop) {
    for (int i = 0; !stop.stop_requested(); ++i)
      EXPECT_THAT(Add("a", {"z" + std::to_string(i)}), IsOk());
  });
  const std::string path = scratch_.Path("copy.db");
  ASSERT_THAT(CopyStore(address_, path), IsOk());
  EXPECT_THAT(CopyStore(address_, path), FailsWith("already holds sessions"));
  const std::unique_ptr<Store> copy = OpenStore(path).value();
  EXPECT_GE(CountSamples(*copy, "a"), 1000);
  EXPECT_EQ(CountSamples(*copy, "a"), copy->Find("a")->ledger.samples());
}

TEST_P(StoreTest, IsSharedOrHeld) {
  if (store_->is_shared()) {
    EXPECT_THAT(OpenStore(address_), IsOk());
  } else {
    EXPECT_THAT(OpenStore(address_), FailsWith("another process"));
  }
}

TEST_P(StoreTest, RefusesANewerFormatOrSomethingElse) {
  const bool shared = store_->is_shared();
  store_.reset();
  const auto refuses = [&](const std::string& address, const char* cause) {
    const std::string before = ReadFile(address).value_or("");
    EXPECT_THAT(OpenStore(address), FailsWith(cause));
    EXPECT_TRUE(ReadFile(address).value_or("") == before);
  };
  ASSERT_THAT(RunSql(shared ? "UPDATE bezmap_format SET version = 99"
                            : "PRAGMA user_version = 99"),
              IsOk());
  refuses(address_, "format version 99");
  ASSERT_THAT(
      RunSql(shared ? "DROP TABLE bezmap_format" : "PRAGMA application_id = 7"),
      IsOk());
  refuses(address_, "not a bezmap store");
  refuses(scratch_.Write("a,b\n1,2\n"), "not a bezmap store");
}

INSTANTIATE_TEST_SUITE_P(All, StoreTest, testing::Values("sqlite", "postgres"),
                         NameOfStore);

}  // namespace

}  // namespace bezmap
