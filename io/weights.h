#ifndef BEZMAP_IO_WEIGHTS_H_
#define BEZMAP_IO_WEIGHTS_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"
#include "core/problem/problem.h"
#include "io/table.h"

namespace bezmap {

// Reads a checked weight from each row of a file. Columns that a header names
// after the objectives (as NAME or w.NAME) may be in any order, among others.
absl::StatusOr<Matrix> ReadWeights(const Table& table, const Problem& problem);

// Reads a solution from each row in the same way, as NAME, value.NAME or
// coef.NAME.
absl::StatusOr<Matrix> ReadSolutions(const Table& table,
                                     const Problem& problem);

}  // namespace bezmap

#endif  // BEZMAP_IO_WEIGHTS_H_
