#include "io/labels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "core/data/coding.h"
#include "io/names.h"
#include "io/number.h"

namespace bezmap {
namespace {

std::string Trim(const std::string& text) {
  return std::string(absl::StripAsciiWhitespace(text));
}

// A number's shortest spelling; anything else, trimmed.
std::string ByValue(const std::string& label) {
  const std::string text = Trim(label);
  const std::optional<Number> number = ParseNumber(text);
  // Longer digits are an ID that a double would round. Adding zero turns a
  // negative zero into a plain one.
  return number && std::abs(number->value) < kMaxExactWhole
             ? FullPrecision(number->value + 0.0)
             : text;
}

// Labels with one key may be meant as one.
std::string LikenessKey(const std::string& label) {
  return std::string(absl::StripSuffix(ByValue(FoldCase(label)), "."));
}

}  // namespace

void Labels::Add(const std::string& text) {
  const auto [entry, added] =
      positions_.try_emplace(text, static_cast<int>(texts_.size()));
  if (added) texts_.push_back(text);
  of_row_.push_back(entry->second);
}

std::string Labels::Describe(int text, PlaceOfRow place) const {
  return absl::StrCat(place(std::ranges::find(of_row_, text) - of_row_.begin()),
                      ", column '", column_, "': ", Quote(texts_[text]));
}

std::string Labels::Unify(Sameness sameness, PlaceOfRow place) {
  Labels keys;  // A row for each spelling.
  std::string notice;
  for (int text = 0; text < std::ssize(texts_); ++text) {
    keys.Add(sameness == Sameness::kValue ? ByValue(texts_[text])
                                          : Normalize(texts_[text]));
    // Until the first merge, each spelling has the key of its own number.
    if (const int key = keys.of_row_.back(); key != text && notice.empty()) {
      notice = absl::StrCat(Describe(text, place),
                            " is taken for another spelling of ",
                            Quote(texts_[key]));
    }
  }
  const auto padded = std::ranges::count_if(
      texts_, [](const std::string& text) { return Trim(text) != text; });
  const bool keep_spaces = notice.empty() && 2 * padded <= std::ssize(texts_);
  Labels unified(column_, were_numbers_);
  for (size_t text = 0; text < texts_.size(); ++text) {
    const int key = keys.of_row_[text];
    if (key < std::ssize(unified.texts_)) continue;
    const std::string own = keep_spaces ? texts_[text] : Trim(texts_[text]);
    unified.Add(sameness == Sameness::kValue ? keys.texts_[key] : own);
  }
  unified.of_row_ = std::move(of_row_);
  for (int& text : unified.of_row_) text = keys.of_row_[text];
  *this = std::move(unified);
  return notice;
}

absl::Status Labels::CheckDistinct(PlaceOfRow place) const {
  std::unordered_map<std::string, int> seen;
  for (int text = 0; text < std::ssize(texts_); ++text) {
    const auto [entry, added] = seen.emplace(LikenessKey(texts_[text]), text);
    if (added) continue;
    return Invalid(Describe(text, place), " may be meant as ",
                   Quote(texts_[entry->second]));
  }
  return absl::OkStatus();
}

absl::Status Labels::CheckLength(size_t prefix_bytes, PlaceOfRow place) const {
  for (int text = 0; text < std::ssize(texts_); ++text) {
    const size_t bytes = prefix_bytes + texts_[text].size();
    if (bytes <= Input::kMaxNameBytes) continue;
    return Invalid(Describe(text, place), " makes a name of ", bytes,
                   " bytes, and the limit is ", Input::kMaxNameBytes);
  }
  return absl::OkStatus();
}

std::vector<std::string> Labels::Sorted() const {
  std::vector<std::string> sorted = texts_;
  std::ranges::sort(sorted, {}, [](const std::string& label) {
    // Only ASCII's case is ignored: the order decides the reference level, so
    // it must not change with Unicode's tables.
    std::string text = absl::AsciiStrToLower(label);
    absl::RemoveExtraAsciiWhitespace(&text);
    return std::tuple(ParseNumber(text).value_or(Number{kInfinity}).value, text,
                      label);
  });
  return sorted;
}

std::vector<absl::StatusOr<int>> Labels::MatchTexts(
    const std::vector<std::string>& levels) const {
  const std::vector values(std::from_range,
                           std::views::transform(levels, ByValue));
  const NameIndex by_name(levels);
  const NameIndex by_value(values);
  std::unordered_map<std::string, std::vector<std::string>> alike;
  const std::string known = ListSome(levels);
  const auto match = [&](const std::string& label) -> absl::StatusOr<int> {
    std::optional<int> level;
    if (!were_numbers_) level = by_name.Find(label);
    if (!level) level = by_value.Find(ByValue(label));
    // A missing value must not pass for a level that resembles it, such as Na.
    if (IsMissing(Trim(label)) &&
        (!level || Trim(levels[*level]) != Trim(label)))
      return Invalid("is a missing value");
    if (level) return *level;
    for (size_t i = alike.empty() ? 0 : levels.size(); i < levels.size(); ++i)
      alike[LikenessKey(levels[i])].push_back(levels[i]);
    const auto found = alike.find(LikenessKey(label));
    if (found != alike.end() && found->second.size() > 1)
      return Invalid("could be any of the levels ", ListSome(found->second));
    return NotFound("was not in the training data, which has ", known);
  };
  return {std::from_range, std::views::transform(texts_, match)};
}

absl::StatusOr<std::vector<int>> Labels::Match(
    const std::vector<std::string>& levels, PlaceOfRow place) const {
  const std::vector<absl::StatusOr<int>> matches = MatchTexts(levels);
  std::vector<int> matched = of_row_;
  for (int& entry : matched) {
    if (!matches[entry].ok())
      return Invalid(Describe(entry, place), " ",
                     matches[entry].status().message());
    entry = *matches[entry];
  }
  return matched;
}

bool IsMissing(const std::string& text) {
  constexpr std::array kSpellings = {"nan", "n/a", "#n/a", "<na>", "null", "?"};
  // "Na" is sodium.
  return text.empty() || text == "NA" || text == "na" ||
         std::ranges::any_of(kSpellings, [&](const char* spelling) {
           return absl::EqualsIgnoreCase(text, spelling);
         });
}

}  // namespace bezmap
