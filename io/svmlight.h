#ifndef BEZMAP_IO_SVMLIGHT_H_
#define BEZMAP_IO_SVMLIGHT_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/schema.h"

namespace bezmap {

// Whether most of the first lines are "LABEL INDEX:VALUE INDEX:VALUE ...".
bool IsSvmlight(absl::string_view content);

// Whether there is more than blank lines and comments.
bool HasSvmlightRows(absl::string_view content);

// Reads such lines, where '#' starts a comment. Features are named by their
// indices, which start at 1 unless 0 occurs. "qid:N" is a column named qid. An
// index that the schema lacks was always zero in training, and has no effect.
absl::StatusOr<FileRows> ReadSvmlight(absl::string_view content,
                                      int64_t lines_before, Schema& schema,
                                      Purpose purpose,
                                      const ColumnChoices& choices);

}  // namespace bezmap

#endif  // BEZMAP_IO_SVMLIGHT_H_
