#include "client/labels.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "client/number.h"
#include "core/base/names.h"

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

std::vector<std::string> SortedLevels(const Labels& labels) {
  std::vector<std::string> levels = labels.texts;
  std::ranges::sort(levels, {}, [](const std::string& text) {
    return std::tuple(ParseNumber(text).value_or(Number{kInfinity}).value,
                      Loosen(text), text);
  });
  return levels;
}

}  // namespace bezmap
