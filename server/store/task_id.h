#ifndef BEZMAP_SERVER_STORE_TASK_ID_H_
#define BEZMAP_SERVER_STORE_TASK_ID_H_

#include <cstdint>
#include <optional>
#include <string>

namespace bezmap {

// A task's id is "task:UID:NUMBER" or, for an exact query's,
// "exact:UID:NUMBER".
struct TaskId {
  bool exact = false;
  int64_t number = -1;  // Negative if the session issues no such id.

  // Empty for an id that is not of either form.
  static std::optional<TaskId> Parse(const std::string& uid,
                                     const std::string& text);
  std::string Text(const std::string& uid) const;
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_STORE_TASK_ID_H_
