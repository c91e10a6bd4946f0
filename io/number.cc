#include "io/number.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"

namespace bezmap {
namespace {

std::optional<double> ParseWithPoint(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || stop != text.end() || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

}  // namespace

std::optional<Number> ParseNumber(const std::string& text) {
  using Mark = Number::Mark;
  if (const std::optional<double> value = ParseWithPoint(text)) {
    return Number{
        *value, std::ranges::contains(text, '.') ? Mark::kPoint : Mark::kNone};
  }
  // Typeset tables have a minus sign of their own.
  if (constexpr std::string_view kMinus = "\u2212"; text.starts_with(kMinus))
    return ParseNumber("-" + text.substr(kMinus.size()));
  const size_t comma = text.find(',');
  if (comma == std::string::npos) return std::nullopt;
  std::string pointed = text;
  pointed[comma] = '.';
  const std::optional<double> value = ParseWithPoint(pointed);
  if (!value) return std::nullopt;
  const bool grouped = text.size() == comma + 4 && std::abs(*value) >= 1 &&
                       std::abs(*value) < 1000;
  return Number{*value, grouped ? Mark::kEither : Mark::kComma};
}

const char* ExplainNonNumber(const std::string& text) {
  // Digits are grouped with spaces that do not break.
  std::string shape =
      absl::StrReplaceAll(text, {{"\u00A0", " "}, {"\u202F", " "}});
  std::ranges::replace_if(shape, absl::ascii_isdigit, '0');
  const auto holds_any = [&](std::initializer_list<const char*> patterns) {
    return std::ranges::any_of(patterns, [&](const char* pattern) {
      return absl::StrContains(shape, pattern);
    });
  };
  if (holds_any({"0000-00-00", "0-00-0000", "0/0/00", "0/00/0", "0.00.00"}))
    return "is a date, which needs turning into a number, such as of days";
  if (shape.find_first_not_of("+-0,.' ") == std::string::npos &&
      holds_any({"0,000,", "0,000.", "0.000.", "0.000,", "0 000", "0'000"}))
    return "has a thousands separator, which numbers must be saved without";
  return "is not a finite number";
}

void AppendNumber(double value, std::string& text) {
  if (std::isnan(value)) return;
  std::array<char, 32> digits;  // NOLINT(*-member-init): filled just below.
  // Counts would otherwise come out as 1e+05.
  const bool whole =
      std::abs(value) < kMaxExactWhole && value == std::trunc(value);
  const auto written = whole && value != 0
                           ? std::to_chars(digits.begin(), digits.end(),
                                           static_cast<int64_t>(value))
                           : std::to_chars(digits.begin(), digits.end(), value);
  text.append(digits.data(), written.ptr);
}

std::string FullPrecision(double value) {
  std::string text;
  AppendNumber(value, text);
  return text;
}

}  // namespace bezmap
