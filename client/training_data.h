#ifndef BEZMAP_CLIENT_TRAINING_DATA_H_
#define BEZMAP_CLIENT_TRAINING_DATA_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "bezmap/v1/spec.pb.h"
#include "core/data/dataset.h"
#include "io/schema.h"

namespace bezmap {

// A built-in problem's data, from a table or an svmlight file.

// Takes the family, the measure and the recipe from `problem`, and sets its
// features, text columns and classes. `seed` deals the folds.
absl::StatusOr<Dataset> ReadTrainingData(const std::string& path,
                                         const ColumnChoices& choices,
                                         uint64_t seed,
                                         v1::BuiltinProblem& problem);

// Reads a copy of a session's data, with its columns in any order.
// FailedPrecondition if its values or its folds are not the session's.
absl::StatusOr<Dataset> ReadSessionData(const std::string& path,
                                        const v1::SessionSpec& spec);

// Reads new rows' features, and offsets if the problem has them.
absl::StatusOr<Dataset> ReadNewRows(const std::string& path,
                                    const v1::BuiltinProblem& problem);

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_TRAINING_DATA_H_
