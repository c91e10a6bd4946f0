#include "core/base/quotas.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

#include "core/base/matrix.h"

namespace bezmap {
namespace {

// Each reads one group's own limit, in either version of control groups.
double CoresOf(const std::filesystem::path& group) {
  double time = 0;
  double period = 0;
  std::ifstream(group / "cpu.max") >> time >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> time;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  return time > 0 && period > 0 ? time / period : kInfinity;
}

double BytesOf(const std::filesystem::path& group) {
  double bytes = 0;
  std::ifstream(group / "memory.max") >> bytes;
  std::ifstream(group / "memory.limit_in_bytes") >> bytes;
  return bytes > 0 ? bytes : kInfinity;
}

// Over the process's groups and all those above them.
double Least(std::istream& groups, const std::filesystem::path& root,
             double (*limit)(const std::filesystem::path&)) {
  double least = kInfinity;
  for (std::string line; std::getline(groups, line);) {
    const size_t first = line.find(':') + 1;
    const size_t second = line.find(':', first);
    std::filesystem::path group = root / line.substr(first, second - first);
    least = std::min(least, limit(group));
    for (const auto& part :
         std::filesystem::path(line.substr(second + 1)).relative_path())
      least = std::min(least, limit(group /= part));
  }
  return least;
}

}  // namespace

int CpuQuota(std::istream& groups, const std::filesystem::path& root) {
  const double cores = Least(groups, root, CoresOf);
  return cores > std::numeric_limits<int>::max()
             ? 0
             : static_cast<int>(std::ceil(cores));
}

int64_t MemoryQuota(std::istream& groups, const std::filesystem::path& root) {
  const auto machine =
      static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return static_cast<int64_t>(std::min(machine, Least(groups, root, BytesOf)));
}

}  // namespace bezmap
