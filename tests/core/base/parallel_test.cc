#include "core/base/parallel.h"

#include <set>
#include <sstream>
#include <thread>

#include "core/base/quotas.h"
#include "tests/support.h"

namespace bezmap {
namespace {

TEST(ParallelForTest, NestedLoopsCoverEachIndexOnceOnNoMoreThreadsThanCores) {
  std::vector<int> visits(size_t{37} * 100);
  std::vector<std::thread::id> threads(visits.size());
  ParallelFor(37, 2, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      ParallelFor(100, 7, [&](Index begin, Index end) {
        std::this_thread::sleep_for(std::chrono::microseconds(50));
        for (Index j = 100 * i + begin; j < 100 * i + end; ++j) {
          ++visits[j];
          threads[j] = std::this_thread::get_id();
        }
      });
    }
  });
  EXPECT_THAT(visits, testing::Each(1));
  const auto used = std::ssize(std::set(threads.begin(), threads.end()));
  EXPECT_LE(used, CoreCount());
  EXPECT_GE(used, std::min(2, CoreCount()));
}

TEST(ParallelForTest, PassesAnExceptionOn) {
  EXPECT_THROW(ParallelFor(50, 1,
                           [](Index i, Index /*end*/) {
                             if (i == 31) throw std::bad_alloc();
                           }),
               std::bad_alloc);
}

TEST(MemoryQuotaTest, IsTheGroupsLimitIfItHasOne) {
  const Scratch scratch;
  for (const auto& [limit, known] :
       {std::pair("536870912", true), {"max", false}}) {
    std::ofstream(scratch.Path("memory.max")) << limit;
    std::istringstream groups("0::/\n");
    const int64_t quota = MemoryQuota(groups, scratch.Path(""));
    EXPECT_EQ(quota == 512 << 20, known);
    EXPECT_GE(quota, 512 << 20);
  }
}

TEST(CpuQuotaTest, IsTheLeastOfTheGroupAndThoseAboveIt) {
  const Scratch scratch;
  const auto quota = [&](const std::string& groups) {
    std::istringstream text(groups);
    return CpuQuota(text, scratch.Path(""));
  };
  const auto write = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories(
        std::filesystem::path(scratch.Path(name)).parent_path());
    std::ofstream(scratch.Path(name)) << text << '\n';
  };
  write("pod/box/cpu.max", "max 100000");
  EXPECT_EQ(quota("0::/pod/box\n"), 0);
  write("pod/cpu.max", "250000 100000");
  EXPECT_EQ(quota("0::/pod/box\n"), 3);
  write("cpu,cpuacct/cpu.cfs_quota_us", "-1");
  write("cpu,cpuacct/cpu.cfs_period_us", "100000");
  EXPECT_EQ(quota("4:cpu,cpuacct:/docker/1\n"), 0);
  write("cpu,cpuacct/cpu.cfs_quota_us", "50000");
  EXPECT_EQ(quota("5:memory:/docker/1\n4:cpu,cpuacct:/docker/1\n"), 1);
}

}  // namespace
}  // namespace bezmap
