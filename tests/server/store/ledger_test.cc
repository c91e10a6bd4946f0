#include "server/store/ledger.h"

#include "tests/support.h"

namespace bezmap {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr Millis kLease = 100;

class LedgerTest : public testing::Test {
 protected:
  // A round of the tasks 0 to 9.
  LedgerTest() {
    state_.plan.tasks.resize(10);
    RecordState(spec_, state_, ledger_);
  }

  std::vector<int64_t> Take(const std::string& worker, int most,
                            int workers = 1) {
    std::vector<int64_t> numbers;
    for (const TaskId id :
         Lease({worker, most, workers, now_, now_ + kLease}, ledger_))
      numbers.push_back(id.number);
    return numbers;
  }

  int LetLeasesEnd() {
    now_ += kLease;
    return ExpireLeases(now_, ledger_);
  }

  bool Fail(int64_t number, const std::string& worker, bool unattempted) {
    v1::FailTasksRequest request;
    request.set_worker(worker);
    request.set_unattempted(unattempted);
    return GiveBack({false, number}, request, ledger_);
  }

  const Spec spec_ = ParseSpec(CustomSession(2, 1)).value();
  State state_;
  Ledger ledger_;
  Millis now_ = 1000;
};

TEST_F(LedgerTest, BatchesShrinkAsTheRoundRunsOut) {
  EXPECT_THAT(Take("a", 100, 2), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(Take("b", 100, 2), ElementsAre(4, 5));
  EXPECT_THAT(Take("c", 1), ElementsAre(6));
  EXPECT_THAT(Take("c", 100), ElementsAre(7, 8, 9));
  EXPECT_THAT(Take("d", 100), IsEmpty());
}

TEST_F(LedgerTest, AnIdleFleetGetsTwoCopiesOfASlowTask) {
  const auto take = [&](const std::string& worker, int workers) {
    return Lease({worker, 1, workers, now_, kNever, /*copies=*/true}, ledger_)
        .size();
  };
  for (int i = 0; i < 10; ++i) ASSERT_EQ(take("a", 8), 1);
  now_ += 1000;
  for (int64_t number = 0; number < 9; ++number) {
    NoteSolved({false, number}, now_, ledger_);
    Close({false, number}, ledger_);
  }
  EXPECT_EQ(take("b", 7), 0);
  EXPECT_EQ(take("b", 8), 1);
  EXPECT_EQ(take("c", 8), 0);
  now_ = OfferTime(ledger_);
  EXPECT_EQ(now_, 2500);
  EXPECT_EQ(take("c", 8), 1);
  EXPECT_EQ(OfferTime(ledger_), kNever);
  EXPECT_TRUE(Renew({false, 9}, "a", kNever, ledger_));
}

TEST_F(LedgerTest, OnlyTheHolderRenewsOrGivesBack) {
  Take("a", 2);
  EXPECT_FALSE(Renew({false, 0}, "b", kNever, ledger_));
  EXPECT_FALSE(Fail(0, "b", false));
  EXPECT_TRUE(Renew({false, 0}, "a", now_ + 2 * kLease, ledger_));
  EXPECT_EQ(ExpireLeases(now_ + kLease - 1, ledger_), 0);
  EXPECT_EQ(LetLeasesEnd(), 1);
  EXPECT_FALSE(Renew({false, 1}, "a", kNever, ledger_));
  EXPECT_THAT(Take("b", 2), ElementsAre(1, 2));
}

TEST_F(LedgerTest, OnlyAttemptsCountAsFailures) {
  for (const bool unattempted : {true, false}) {
    for (int i = 0; i < kMaxFailures; ++i) {
      ASSERT_THAT(Take("a", 1), ElementsAre(0));
      EXPECT_TRUE(Fail(0, "a", unattempted));
    }
  }
  EXPECT_THAT(Take("a", 1), ElementsAre(1));
  EXPECT_EQ(CountUnsolved(ledger_), 9);
}

TEST_F(LedgerTest, ATaskThatKeepsLosingLeasesGoesAloneAndIsGivenUp) {
  for (int lost = 0; lost < kMaxLostLeases; ++lost) {
    EXPECT_EQ(Take("a", 3).size(), lost < 2 ? 3 : 1);
    LetLeasesEnd();
  }
  EXPECT_THAT(Take("a", 3), ElementsAre(1));
  EXPECT_THAT(ledger_.round().last_failure(), testing::HasSubstr("dying"));
}

TEST_F(LedgerTest, ASolvedTaskNeedsNoLeaseAndCanBeReopened) {
  Close({false, 2}, ledger_);
  EXPECT_THAT(Take("a", 4), ElementsAre(0, 1, 3, 4));
  Reopen(2, ledger_);
  EXPECT_THAT(Take("a", 2), ElementsAre(2, 5));
}

TEST_F(LedgerTest, ExactTasksComeFirstEvenWhilePaused) {
  for (const bool paused : {false, true}) {
    ledger_.set_paused(paused);
    const int64_t number = AddExactTask({}, ledger_);
    EXPECT_EQ(OfferTime(ledger_), 0);
    const std::vector<TaskId> leased =
        Lease({"a", 5, 1, now_, kNever}, ledger_);
    ASSERT_EQ(leased.size(), 1);
    EXPECT_TRUE(leased[0].exact && leased[0].number == number);
  }
  EXPECT_THAT(Take("a", 5), IsEmpty());
}

TEST_F(LedgerTest, OffersWhenALeaseEndsAndIsDueWhenTheRoundDoes) {
  Take("a", 9);
  EXPECT_EQ(OfferTime(ledger_), now_);
  Take("a", 1);
  EXPECT_EQ(OfferTime(ledger_), now_ + kLease);
  for (int number = 0; number < 10; ++number) {
    EXPECT_FALSE(IsDue(ledger_));
    Close({false, number}, ledger_);
  }
  EXPECT_TRUE(IsRoundOver(ledger_));
  EXPECT_EQ(OfferTime(ledger_), kNever);

  state_.first_task = 10;
  RecordState(spec_, state_, ledger_);
  EXPECT_FALSE(IsDue(ledger_));
  EXPECT_THAT(Take("a", 1), ElementsAre(10));
  CountSample(Role::kUnrequested, 1, ledger_);
  EXPECT_TRUE(NeedsRefit(ledger_));
}

}  // namespace
}  // namespace bezmap
