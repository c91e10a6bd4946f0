#include "core/base/names.h"

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"

namespace bezmap {

std::string Loosen(std::string name) {
  absl::RemoveExtraAsciiWhitespace(&name);
  absl::AsciiStrToLower(&name);
  return name;
}

NameIndex::NameIndex(const std::vector<std::string>& names) {
  for (int i = 0; i < std::ssize(names); ++i) {
    if (names[i].empty()) continue;
    exact_.emplace(names[i], i);
    const auto [entry, added] = loose_.emplace(Loosen(names[i]), i);
    if (!added) entry->second.reset();
  }
}

std::optional<int> NameIndex::Find(const std::string& name) const {
  if (const auto found = exact_.find(name); found != exact_.end())
    return found->second;
  const auto found = loose_.find(Loosen(name));
  return found == loose_.end() ? std::nullopt : found->second;
}

std::string ListSome(std::vector<std::string> names) {
  std::erase(names, "");
  constexpr size_t kShown = 20;
  return absl::StrJoin(std::span(names).first(std::min(names.size(), kShown)),
                       ", ") +
         (names.size() > kShown ? ", ..." : "");
}

}  // namespace bezmap
