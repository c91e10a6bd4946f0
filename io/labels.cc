#include "io/labels.h"

#include <unicase.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <tuple>

#include "absl/strings/strip.h"
#include "core/base/names.h"
#include "io/number.h"

namespace bezmap {

void LabelCollector::Add(const std::string& text) {
  auto found = positions_.find(text);
  if (found == positions_.end()) {
    // Longer digits are an ID that a double would round.
    const std::optional<Number> number = ParseNumber(text);
    const std::string spelling = number && std::abs(number->value) < 1e15
                                     ? FullPrecision(number->value + 0.0)
                                     : text;
    const auto [entry, added] = positions_.try_emplace(
        spelling, static_cast<int>(labels_.texts.size()));
    if (added) labels_.texts.push_back(spelling);
    const int position = entry->second;
    found = positions_.try_emplace(text, position).first;
  }
  labels_.of_row.push_back(found->second);
}

std::string SpellingKey(const std::string& label) {
  size_t size = 0;
  const std::unique_ptr<uint8_t, void (*)(void*)> folded(
      u8_casefold(reinterpret_cast<const uint8_t*>(label.data()), label.size(),
                  nullptr, UNINORM_NFKC, nullptr, &size),
      std::free);
  return std::string(
      absl::StripSuffix(Loosen({folded.get(), folded.get() + size}), "."));
}

std::vector<std::string> SortedLevels(const Labels& labels) {
  std::vector<std::string> levels = labels.texts;
  std::ranges::sort(levels, {}, [](const std::string& text) {
    return std::tuple(ParseNumber(text).value_or(Number{kInfinity}).value,
                      Loosen(text), text);
  });
  return levels;
}

}  // namespace bezmap
