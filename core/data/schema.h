#ifndef BEZMAP_CORE_DATA_SCHEMA_H_
#define BEZMAP_CORE_DATA_SCHEMA_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/data/coding.h"

namespace bezmap {

// The numbers of the first column and of the last.
struct IndexRange {
  uint32_t first = 0;
  uint32_t last = 0;

  int64_t size() const { return int64_t{last} - first + 1; }
};

// What a regression makes of a table's columns. A role that no column has is
// empty.
struct Schema {
  std::string target;
  std::vector<std::string> targets;  // In its place, if there are several.
  // For survival, where the target is the time.
  std::string event_column;
  std::string strata_column;
  // At most one of these four is set.
  std::string fold_column;
  std::string cv_group;
  std::string time_column;
  std::string holdout_column;

  std::string weight_column;
  std::string offset_column;
  bool drop_missing = false;
  bool impute = false;
  bool has_classes = false;
  bool many_classes = false;  // Any number of them, and no proportions.
  std::string positive;  // The class to put last, or the label of an event.

  std::vector<Input> inputs;
  std::vector<std::string> classes;
  // With `impute`, each feature's value where its column's is unknown.
  Vector fills;
  // Set if the columns are numbered, and empty ones are not among the inputs.
  std::optional<IndexRange> indices;
  bool sparse_table = false;  // Whether a table's training rows are sparse.
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_DATA_SCHEMA_H_
