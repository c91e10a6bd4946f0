#include "server/store/task_id.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace bezmap {

std::optional<TaskId> TaskId::Parse(const std::string& uid,
                                    const std::string& text) {
  TaskId id{absl::StartsWith(text, "exact:")};
  if (!id.exact && !absl::StartsWith(text, "task:")) return std::nullopt;
  // Only one spelling, or a task could be stored twice.
  if (!absl::SimpleAtoi(text.substr(text.rfind(':') + 1), &id.number) ||
      id.Text(uid) != text) {
    id.number = -1;
  }
  return id;
}

std::string TaskId::Text(const std::string& uid) const {
  return absl::StrCat(exact ? "exact:" : "task:", uid, ":", number);
}

}  // namespace bezmap
