#ifndef BEZMAP_PROTO_CODING_H_
#define BEZMAP_PROTO_CODING_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "bezmap/v1/spec.pb.h"
#include "core/base/matrix.h"

namespace bezmap {

// How the columns that users have become a problem's features.

struct Input {
  std::string name;
  std::vector<std::string> levels;  // Empty for a column of numbers.

  // Each level but the first is a feature of ones and zeros. With all of them,
  // the features would sum to the intercept. A lone level stays, as a constant.
  Index skipped() const { return levels.size() > 1 ? 1 : 0; }
  Index width() const {
    return levels.empty() ? 1 : std::ssize(levels) - skipped();
  }
};

// A column of text.
struct Labels {
  std::vector<std::string> texts;  // The distinct ones.
  std::vector<int> of_row;         // An index into those.

  Index FirstRowOf(int text) const;
};

// Sets the problem's features and text_columns.
void SetInputs(const std::vector<Input>& inputs, v1::BuiltinProblem& problem);

// InvalidArgument if the text columns do not fit the features.
absl::StatusOr<std::vector<Input>> InputsOf(const v1::BuiltinProblem& problem);

// Names a row in an error.
using PlaceOfRow = absl::FunctionRef<std::string(Index)>;

// Each row's position among `levels`. InvalidArgument names one that is unseen.
absl::StatusOr<std::vector<int>> MatchLevels(
    const std::string& column, const std::vector<std::string>& levels,
    const Labels& labels, PlaceOfRow place);

// A row for each feature. The inputs take their values in turn from the rows of
// `numbers` and from `labels`. Further rows of `numbers` stay at the end.
absl::StatusOr<Matrix> EncodeInputs(const std::vector<Input>& inputs,
                                    Matrix numbers,
                                    const std::vector<Labels>& labels,
                                    PlaceOfRow place);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_CODING_H_
