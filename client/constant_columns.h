#ifndef BEZMAP_CLIENT_CONSTANT_COLUMNS_H_
#define BEZMAP_CLIENT_CONSTANT_COLUMNS_H_

#include "absl/status/status.h"
#include "bezmap/v1/spec.pb.h"
#include "client/penalty_options.h"
#include "core/data/dataset.h"

namespace bezmap {

// Leaves a dense table's constant columns of numbers out, with a notice, where
// they are many and cannot matter: their coefficients are zero, and no option
// may name them or count their places.
absl::Status OmitConstantColumns(const PenaltyOptions& options,
                                 v1::BuiltinProblem& problem, Dataset& data);

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_CONSTANT_COLUMNS_H_
