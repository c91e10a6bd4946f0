#include "io/names.h"

#include <unicase.h>
#include <uninorm.h>
#include <unistr.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"

namespace bezmap {
namespace {

// What a message shows, so that it stays within a few lines.
constexpr size_t kShownBytes = 60;
constexpr size_t kShownNames = 20;

// `convert` is a function of libunistring's, which ASCII has no need of.
std::string ConvertUnicode(const std::string& text, auto convert) {
  if (std::ranges::all_of(text, absl::ascii_isascii)) return text;
  size_t size = 0;
  const std::unique_ptr<uint8_t, void (*)(void*)> result(
      convert(reinterpret_cast<const uint8_t*>(text.data()), &size), std::free);
  return {result.get(), result.get() + size};
}

std::string KeyOf(const std::string& name, size_t way) {
  if (way == 0) return name;
  return way == 1 ? Normalize(name) : FoldCase(name);
}

}  // namespace

bool IsUtf8(const std::string& text) {
  return u8_check(reinterpret_cast<const uint8_t*>(text.data()), text.size()) ==
         nullptr;
}

std::string Normalize(const std::string& text) {
  std::string normal =
      ConvertUnicode(text, [&](const uint8_t* bytes, size_t* size) {
        return u8_normalize(UNINORM_NFC, bytes, text.size(), nullptr, size);
      });
  absl::StripAsciiWhitespace(&normal);
  return normal;
}

std::string FoldCase(const std::string& text) {
  std::string folded =
      ConvertUnicode(text, [&](const uint8_t* bytes, size_t* size) {
        return u8_casefold(bytes, text.size(), nullptr, UNINORM_NFKC, nullptr,
                           size);
      });
  absl::RemoveExtraAsciiWhitespace(&folded);
  absl::AsciiStrToLower(&folded);
  return folded;
}

NameIndex::NameIndex(const std::vector<std::string>& names) {
  for (int i = 0; i < std::ssize(names); ++i) {
    for (size_t way = 0; way < positions_.size() && !names[i].empty(); ++way) {
      const auto [entry, added] =
          positions_[way].emplace(KeyOf(names[i], way), i);
      if (!added) entry->second.reset();
    }
  }
}

std::optional<int> NameIndex::Find(const std::string& name) const {
  for (size_t way = 0; way < positions_.size(); ++way) {
    const auto found = positions_[way].find(KeyOf(name, way));
    if (found != positions_[way].end()) return found->second;
  }
  return std::nullopt;
}

std::string Quote(const std::string& text) {
  size_t shown = std::min(text.size(), kShownBytes);
  // Bytes of the form 10xxxxxx continue a character.
  while (shown > 0 &&
         (static_cast<unsigned char>(text[shown]) & 0xC0U) == 0x80U)
    --shown;
  return "'" + text.substr(0, shown) + (shown < text.size() ? "...'" : "'");
}

std::string ListSome(std::vector<std::string> names) {
  std::erase(names, "");
  return absl::StrJoin(
             std::span(names).first(std::min(names.size(), kShownNames)),
             ", ") +
         (names.size() > kShownNames ? ", ..." : "");
}

}  // namespace bezmap
