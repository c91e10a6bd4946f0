#ifndef BEZMAP_CORE_BASE_NAMES_H_
#define BEZMAP_CORE_BASE_NAMES_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace bezmap {

// In lower case, without stray spaces.
std::string Loosen(std::string name);

// Looks names up as people type them: exactly or, failing that, in any letter
// case and with stray spaces.
class NameIndex {
 public:
  explicit NameIndex(const std::vector<std::string>& names);

  // Empty if no name matches, or several do.
  std::optional<int> Find(const std::string& name) const;

 private:
  std::map<std::string, int> exact_;
  std::map<std::string, std::optional<int>> loose_;
};

// The first few names that are not empty, separated by commas.
std::string ListSome(std::vector<std::string> names);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_NAMES_H_
