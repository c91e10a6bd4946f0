#ifndef BEZMAP_IO_NUMBER_H_
#define BEZMAP_IO_NUMBER_H_

#include <optional>
#include <string>

namespace bezmap {

// A double holds every whole number of up to 15 digits.
inline constexpr double kMaxExactWhole = 1e15;

struct Number {
  // What the way that it is written says about a file's decimal mark.
  enum class Mark {
    kNone,    // 12, 1e3
    kPoint,   // 1.5
    kComma,   // 1,5
    kEither,  // 1,234: a decimal comma, or a thousands separator.
  };

  double value = 0;  // A comma is read as the decimal mark.
  Mark mark = Mark::kNone;
};

// The shortest text that reads back as the same number; nothing for NaN.
void AppendNumber(double value, std::string& text);
std::string FullPrecision(double value);

// The finite number that is the whole of `text`, if there is one.
std::optional<Number> ParseNumber(const std::string& text);

// Why it is not one, as the end of a sentence about the text.
const char* ExplainNonNumber(const std::string& text);

}  // namespace bezmap

#endif  // BEZMAP_IO_NUMBER_H_
