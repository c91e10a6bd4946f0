#ifndef BEZMAP_IO_TABLE_DATA_H_
#define BEZMAP_IO_TABLE_DATA_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bezmap/v1/spec.pb.h"
#include "io/raw_data.h"
#include "io/table.h"

namespace bezmap {

// What users say about a table's columns, by name.
struct ColumnChoices {
  std::vector<std::string> excluded;
  // Text columns, whatever they look like.
  std::vector<std::string> categorical;
};

// For a new problem, every column is an input but for those that the recipe or
// `choices` name, a row index, and any that is named as an ID.
absl::StatusOr<RawData> ReadTableData(const Table& table,
                                      v1::BuiltinProblem& problem,
                                      Purpose purpose,
                                      const ColumnChoices& choices);

}  // namespace bezmap

#endif  // BEZMAP_IO_TABLE_DATA_H_
