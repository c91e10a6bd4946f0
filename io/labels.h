#ifndef BEZMAP_IO_LABELS_H_
#define BEZMAP_IO_LABELS_H_

#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/matrix.h"

// The one place that decides what a label is: a level of a text column, a
// class, a fold or a group, from a file or from a call.

namespace bezmap {

// Names a row in a message.
using PlaceOfRow = absl::FunctionRef<std::string(Index)>;

// A column of labels, as they were typed.
class Labels {
 public:
  Labels() = default;
  // Labels that were numbers have lost their spelling, and match by value
  // alone.
  explicit Labels(std::string column, bool were_numbers = false)
      : column_(std::move(column)), were_numbers_(were_numbers) {}

  const std::string& column() const { return column_; }

  void Add(const std::string& text);

  // The distinct ones, in the order that they came, and each row's among those.
  const std::vector<std::string>& texts() const { return texts_; }
  const std::vector<int>& of_row() const { return of_row_; }

  // "line 3, column 'c': 'text'", where the text first occurs.
  std::string Describe(int text, PlaceOfRow place) const;

  // What makes two spellings one label, besides the spaces around them.
  enum class Sameness {
    kText,   // Only their Unicode forms differ.
    kValue,  // They are one number, as 1 and 1.0. It gets its shortest
             // spelling.
  };

  // Gives each label one spelling. Spaces around it stay, unless the file uses
  // them as padding. Returns a notice if any rows were merged, or else nothing.
  std::string Unify(Sameness sameness, PlaceOfRow place);

  // InvalidArgument if two labels may be meant as one: they differ only in
  // letter case or width, Unicode form, spaces or a final period, or are the
  // same number.
  absl::Status CheckDistinct(PlaceOfRow place) const;

  // InvalidArgument if a label, after so many bytes, is too long for a name.
  absl::Status CheckLength(size_t prefix_bytes, PlaceOfRow place) const;

  // Numbers by value, and then text in any letter case.
  std::vector<std::string> Sorted() const;

  // Each text's position among `levels`: the one that is spelled alike or else,
  // if there is just one, that NameIndex finds or that is the same number. A
  // failure ends a sentence about the text, and is NotFound if nothing is like
  // it.
  std::vector<absl::StatusOr<int>> MatchTexts(
      const std::vector<std::string>& levels) const;

  // The same for each row, or the first failure.
  absl::StatusOr<std::vector<int>> Match(const std::vector<std::string>& levels,
                                         PlaceOfRow place) const;

 private:
  std::string column_;
  bool were_numbers_ = false;
  std::vector<std::string> texts_;
  std::vector<int> of_row_;
  std::unordered_map<std::string, int> positions_;
};

// Whether this is empty, or one of the usual marks of a missing value.
bool IsMissing(const std::string& text);

// The commonest of those, for code that must list them.
inline constexpr std::array kMissingMarks = {"",    "NA",   "N/A",  "NaN",
                                             "nan", "null", "NULL", "?"};

}  // namespace bezmap

#endif  // BEZMAP_IO_LABELS_H_
