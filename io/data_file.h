#ifndef BEZMAP_IO_DATA_FILE_H_
#define BEZMAP_IO_DATA_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "io/schema.h"

namespace bezmap {

// Reads a regression's data from a table or an svmlight file. The target is
// zeros for kPrediction.
absl::StatusOr<FileRows> ReadDataFile(const std::string& path, Schema& schema,
                                      Purpose purpose,
                                      const ColumnChoices& choices = {});

}  // namespace bezmap

#endif  // BEZMAP_IO_DATA_FILE_H_
