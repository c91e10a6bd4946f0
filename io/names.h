#ifndef BEZMAP_IO_NAMES_H_
#define BEZMAP_IO_NAMES_H_

#include <array>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace bezmap {

bool IsUtf8(const std::string& text);

// The same text, without spaces around it and in Unicode's form NFC.
std::string Normalize(const std::string& text);

// The same in one letter case and width, and with single spaces.
std::string FoldCase(const std::string& text);

// Looks names up as people type them: exactly or, failing that, by Normalize
// and then by FoldCase.
class NameIndex {
 public:
  explicit NameIndex(const std::vector<std::string>& names);

  // Empty if no name matches, or several match equally well.
  std::optional<int> Find(const std::string& name) const;

 private:
  // For each of the three ways. A key that names share has no position.
  std::array<std::unordered_map<std::string, std::optional<int>>, 3> positions_;
};

// The start of a text, cut at a whole character and in quotes, for a message.
std::string Quote(const std::string& text);

// The first few names that are not empty, separated by commas.
std::string ListSome(std::vector<std::string> names);

}  // namespace bezmap

#endif  // BEZMAP_IO_NAMES_H_
