#ifndef BEZMAP_CLIENT_TRAINING_DATA_H_
#define BEZMAP_CLIENT_TRAINING_DATA_H_

#include <string>

#include "absl/status/statusor.h"
#include "bezmap/v1/spec.pb.h"
#include "io/schema.h"

namespace bezmap {

// A built-in problem's data, from a table or an svmlight file.

// Takes the family, the measure and the recipe from the spec's problem, and
// sets its features, text columns and classes, and the file's provenance.
absl::StatusOr<Dataset> ReadTrainingData(const std::string& path,
                                         ColumnChoices choices,
                                         v1::SessionSpec& spec);

// Reads a copy of a session's data, with its columns in any order.
// FailedPrecondition if its values or its folds are not the session's.
absl::StatusOr<Dataset> ReadSessionData(const std::string& path,
                                        const v1::SessionSpec& spec);

// The steps of the first, for rows from elsewhere. Before reading them:
absl::StatusOr<Schema> StartSchema(const v1::BuiltinProblem& problem,
                                   ColumnChoices& choices);
// After SetSchema, this weighs them and gives them folds or splits, unless they
// have splits.
absl::StatusOr<Dataset> FinishData(FileRows rows, const v1::SessionSpec& spec);

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_TRAINING_DATA_H_
