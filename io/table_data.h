#ifndef BEZMAP_IO_TABLE_DATA_H_
#define BEZMAP_IO_TABLE_DATA_H_

#include "absl/status/statusor.h"
#include "io/schema.h"
#include "io/table.h"

namespace bezmap {

// For a new problem, every column is an input but for those that the schema or
// `choices` name, a row index, and any that is named as an ID.
absl::StatusOr<FileRows> ReadTableData(const Table& table, Schema& schema,
                                       Purpose purpose,
                                       const ColumnChoices& choices);

// InvalidArgument if new rows' columns are numbered from 0, as pandas does it,
// and the model's from 1: going by name would shift them all by one.
absl::Status CheckNumbering(const NameIndex& columns, const std::string& target,
                            const std::vector<Input>& inputs);

}  // namespace bezmap

#endif  // BEZMAP_IO_TABLE_DATA_H_
