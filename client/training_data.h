#ifndef BEZMAP_CLIENT_TRAINING_DATA_H_
#define BEZMAP_CLIENT_TRAINING_DATA_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bezmap/v1/spec.pb.h"
#include "core/model/dataset.h"

namespace bezmap {

struct TrainingData {
  Dataset data;
  std::vector<std::string> features;
  v1::DataRecipe recipe;  // With the names as the file spells them.
};

// Reads a table whose columns are features, but for those that `recipe` names
// and a row index. `seed` deals the folds.
absl::StatusOr<TrainingData> ReadTrainingData(const std::string& path,
                                              const v1::DataRecipe& recipe,
                                              uint64_t seed);

// Reads a copy of a built-in session's data, with its columns in any order.
// FailedPrecondition if its values or its folds are not the session's.
absl::StatusOr<Dataset> ReadSessionData(const std::string& path,
                                        const v1::SessionSpec& spec);

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_TRAINING_DATA_H_
