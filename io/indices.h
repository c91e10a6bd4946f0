#ifndef BEZMAP_IO_INDICES_H_
#define BEZMAP_IO_INDICES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/data/dataset.h"
#include "core/data/schema.h"

// Columns that are known by their numbers, as in an svmlight file. Most of the
// numbers may have no entry in any row.

namespace bezmap {

// The number that a column with this name has, if it is one.
std::optional<uint32_t> IndexNamed(const std::string& name);

bool CountsFromOne(const Schema& schema);

// Whether a name is among the schema's `indices`, as an input or not.
bool IsInRange(const Schema& schema, const std::string& name);

// Sets the inputs of a new problem. `used` ascends, and has the numbers with an
// entry other than zero. The rest of the range is left out, unless it is small.
absl::Status ChooseIndices(IndexRange range, const std::vector<uint32_t>& used,
                           const std::vector<std::string>& excluded,
                           Schema& schema);

// Puts those of the `wanted` columns that were left out back, as empty ones.
void RestoreIndices(const std::vector<uint32_t>& wanted,
                    const std::vector<std::string>& excluded, Schema& schema,
                    SparseColumns& columns);

// Every number of the range.
std::vector<uint32_t> ListIndices(IndexRange range);

}  // namespace bezmap

#endif  // BEZMAP_IO_INDICES_H_
