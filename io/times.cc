#include "io/times.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "core/base/status.h"
#include "io/names.h"
#include "io/number.h"

namespace bezmap {
namespace {

// Each date's year has four digits, so no other field can pass for it.
constexpr std::array kDates = {"%E4Y-%m-%d", "%E4Y/%m/%d", "%E4Y.%m.%d",
                               "%E4Y-%m",    "%E4Y/%m",    "%d.%m.%E4Y",
                               "%d %b %E4Y", "%d-%b-%E4Y", "%b %d, %E4Y",
                               "%b %d %E4Y", "%b %E4Y"};
constexpr std::array kDayFirst = {"%d/%m/%E4Y", "%d-%m-%E4Y", "%d/%m/%y"};
constexpr std::array kMonthFirst = {"%m/%d/%E4Y", "%m-%d-%E4Y", "%m/%d/%y"};
constexpr std::array kClocks = {
    "",       "T%H:%M:%E*S", " %H:%M:%E*S",  "T%H:%M:%E*S%Ez", " %H:%M:%E*S%Ez",
    "T%H:%M", " %H:%M",      " %I:%M:%S %p", " %I:%M %p"};

// Each text's time under one order of days and months. It ends at the first
// that has none.
std::vector<double> ParseDates(const std::vector<std::string>& texts,
                               const std::array<const char*, 3>& numeric) {
  std::vector<std::string> formats;
  for (const char* clock : kClocks) {
    for (const char* date : kDates)
      formats.push_back(absl::StrCat(date, clock));
    for (const char* date : numeric)
      formats.push_back(absl::StrCat(date, clock));
  }
  std::vector<double> times;
  for (const std::string& text : texts) {
    absl::Time time;
    const auto found =
        std::ranges::find_if(formats, [&](const std::string& format) {
          return absl::ParseTime(format, text, &time, nullptr);
        });
    if (found == formats.end()) break;
    // The next text is likely spelled the same way.
    std::rotate(formats.begin(), found, found + 1);
    times.push_back(absl::ToDoubleSeconds(time - absl::UnixEpoch()));
  }
  return times;
}

// A text that the two readings put in different places, if there is one.
std::optional<int> FindDisagreement(const std::vector<double>& one,
                                    const std::vector<double>& other) {
  std::vector<int> order(one.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](int i) { return one[i]; });
  const auto found =
      std::ranges::is_sorted_until(order, {}, [&](int i) { return other[i]; });
  return found == order.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

absl::StatusOr<Vector> ParseTimes(const Labels& labels, PlaceOfRow place) {
  std::vector<std::string> texts = labels.texts();
  for (std::string& text : texts) text = Normalize(text);
  std::vector<double> times;
  for (const std::string& text : texts) {
    const std::optional<Number> number = ParseNumber(text);
    if (!number) break;
    times.push_back(number->value);
  }
  if (times.empty()) {
    times = ParseDates(texts, kDayFirst);
    std::vector<double> other = ParseDates(texts, kMonthFirst);
    if (other.size() > times.size()) times.swap(other);
    if (const std::optional<int> text = other.size() == texts.size()
                                            ? FindDisagreement(times, other)
                                            : std::nullopt)
      return Invalid(
          labels.Describe(*text, place),
          " may have the day or the month first; write dates as 2024-01-31");
  }
  if (times.size() < texts.size())
    return Invalid(labels.Describe(static_cast<int>(times.size()), place),
                   " is not a time like those before it; use numbers, or dates "
                   "such as 2024-01-31 09:30");
  return Eigen::Map<const Vector>(times.data(),
                                  std::ssize(times))(labels.of_row());
}

}  // namespace bezmap
