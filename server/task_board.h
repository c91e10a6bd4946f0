#ifndef BEZMAP_SERVER_TASK_BOARD_H_
#define BEZMAP_SERVER_TASK_BOARD_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace bezmap {

using Clock = std::chrono::steady_clock;

// Who holds which unsolved task, by number, and until when. It lives in memory
// only: after a restart every unsolved task is simply open. Not thread-safe.
class TaskBoard {
 public:
  // A task is given up after this many reported failures, or lost leases.
  static constexpr int kMaxFailures = 3;
  static constexpr int kMaxLostLeases = 10;

  void Add(int64_t task) { entries_.try_emplace(task); }
  void Remove(int64_t task) { entries_.erase(task); }
  bool Contains(int64_t task) const { return entries_.contains(task); }
  int size() const { return static_cast<int>(entries_.size()); }
  int CountOpen() const;

  // Opens the tasks whose leases have run out. Returns how many it gave up.
  int Expire(Clock::time_point now);

  // Leases at most `most` open tasks, lowest numbers first.
  std::vector<int64_t> Lease(const std::string& worker, int most,
                             Clock::time_point until);

  // These do nothing, and return false, unless `worker` holds the task.
  bool Renew(int64_t task, const std::string& worker, Clock::time_point until);
  bool GiveBack(int64_t task, const std::string& worker, bool failed);

  // The holder of each lease that is good at `now`.
  std::vector<std::string> Holders(Clock::time_point now) const;

 private:
  struct Entry {
    std::string worker;  // Empty if the task is open.
    Clock::time_point until;
    int failures = 0;
    int lost_leases = 0;
  };

  Entry* HeldBy(int64_t task, const std::string& worker);

  std::map<int64_t, Entry> entries_;
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_TASK_BOARD_H_
