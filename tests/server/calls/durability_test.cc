// What only a store on disk does.

#include "tests/server/calls/service_fixture.h"

namespace bezmap {
namespace {

class DurableServiceTest : public ServiceTest {
 protected:
  // Makes writes to a table fail, or work again.
  void Break(const std::string& table, bool broken) {
    const bool postgres = GetParam() == "postgres";
    const std::string make =
        postgres ? "ALTER TABLE " + table +
                       " ADD CONSTRAINT disk_full CHECK (false) NOT VALID"
                 : "CREATE TRIGGER disk_full BEFORE INSERT ON " + table +
                       " BEGIN SELECT RAISE(FAIL, 'disk_full'); END";
    const std::string drop =
        postgres ? "ALTER TABLE " + table + " DROP CONSTRAINT disk_full"
                 : "DROP TRIGGER disk_full";
    ASSERT_THAT(RunSql(broken ? make : drop), IsOk());
  }
};

TEST_P(DurableServiceTest, AcknowledgesNothingThatTheStoreRefused) {
  Break("samples", true);
  EXPECT_THAT(Submit({Pair("a", probe_)}), FailsWith("disk_full"));
  EXPECT_EQ(Status().samples(), 0);
  Break("samples", false);
  EXPECT_EQ(Submit({Pair("a", probe_)})->stored(), 1);
}

TEST_P(DurableServiceTest, KeepsServingTheLastMapWhileARefitCannotBeStored) {
  SubmitPairs(10);
  Break("maps", true);
  ASSERT_THAT(Submit({Pair("more", probe_)}, /*await=*/false), IsOk());
  std::string notice;
  while ((notice = Status().notice()).empty()) std::this_thread::yield();
  EXPECT_THAT(notice, testing::HasSubstr("disk_full"));
  EXPECT_EQ(Query(probe_)->map_version(), 1);
  Break("maps", false);
  ASSERT_THAT(Submit({}), IsOk());
  EXPECT_EQ(Query(probe_)->map_version(), 2);
}

TEST_P(DurableServiceTest, LoadsASessionOnlyWhileItIsInUse) {
  SubmitPairs(10);
  const v1::Task held = Lease("w", 1).tasks(0);
  Restart();
  Service& one = *replicas_[0];
  const auto is_loaded = [&] {
    return one.metrics().Scrape(one, {})->find("bezmap_loaded_sessions 1") !=
           std::string::npos;
  };
  EXPECT_EQ(one.ListSessions({}, {})->sessions(0).status().samples(), 10);
  EXPECT_FALSE(is_loaded());
  ASSERT_THAT(one.FindSession("s"), IsOk());
  EXPECT_TRUE(is_loaded());
  EXPECT_NE(Lease("other", 1).tasks(0).id(), held.id());
  Pass(61);
  while (is_loaded())
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_LT(Miss(), 1e-12);
}

INSTANTIATE_TEST_SUITE_P(All, DurableServiceTest,
                         testing::Values("sqlite", "postgres"), NameOfStore);

}  // namespace

}  // namespace bezmap
