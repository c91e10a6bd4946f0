#ifndef BEZMAP_CORE_BASE_QUOTAS_H_
#define BEZMAP_CORE_BASE_QUOTAS_H_

#include <cstdint>
#include <filesystem>
#include <istream>

namespace bezmap {

// What a process's control groups allow. `groups` is as in /proc/self/cgroup,
// and `root` their file system.

// In whole cores, at least 1, or 0 for no limit.
int CpuQuota(std::istream& groups, const std::filesystem::path& root);

// In bytes, and at most what the machine has.
int64_t MemoryQuota(std::istream& groups, const std::filesystem::path& root);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_QUOTAS_H_
