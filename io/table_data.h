#ifndef BEZMAP_IO_TABLE_DATA_H_
#define BEZMAP_IO_TABLE_DATA_H_

#include "absl/status/statusor.h"
#include "io/schema.h"
#include "io/source.h"

namespace bezmap {

// For a new problem, every column is an input but for those that the schema or
// `choices` name, a row index, and any that is named as an ID.
absl::StatusOr<FileRows> ReadTableData(const Source& table, Schema& schema,
                                       Purpose purpose,
                                       const ColumnChoices& choices);

// Each row's position among `levels`. For fresh rows, a label that has none is
// at -1 and its row gets a fault, unless it is unseen and `averages`.
absl::StatusOr<std::vector<int>> MatchRows(
    const Labels& labels, const std::vector<std::string>& levels,
    Purpose purpose, bool averages, PlaceOfRow place, RowFaults& faults);

}  // namespace bezmap

#endif  // BEZMAP_IO_TABLE_DATA_H_
