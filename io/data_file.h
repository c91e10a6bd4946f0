#ifndef BEZMAP_IO_DATA_FILE_H_
#define BEZMAP_IO_DATA_FILE_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/loss/family.h"
#include "io/frame.h"
#include "io/schema.h"

namespace bezmap {

// These read a regression's data. The target is zeros for kPrediction.

// From a table or an svmlight file, whose bytes are `content`.
absl::StatusOr<FileRows> ReadDataFile(const std::string& path,
                                      std::string content, Schema& schema,
                                      Purpose purpose,
                                      const ColumnChoices& choices = {});

// The same for fresh rows, which `visit` gets a block at a time, so that a file
// of any length takes the same memory. Survival times to score come as one
// block, since each counts against all the others. A failure ends the reading.
absl::Status ReadInBlocks(const std::string& path, Schema schema,
                          Purpose purpose, const ColumnChoices& choices,
                          absl::FunctionRef<absl::Status(FileRows)> visit);

// From a frame. With `sparse` features, the frame has only the other roles, and
// the schema's inputs must be set.
absl::StatusOr<FileRows> ReadFrame(const Frame& frame, SparseColumns sparse,
                                   Index rows, Schema& schema, Purpose purpose,
                                   const ColumnChoices& choices = {});

// InvalidArgument names a target that does not suit the family, or a negative
// weight.
absl::Status CheckRows(const FileRows& rows, const Schema& schema,
                       const Family& family);

// Gives the rows that have faults no weight, and values that do no harm.
void SetFaultsAside(FileRows& rows);

}  // namespace bezmap

#endif  // BEZMAP_IO_DATA_FILE_H_
