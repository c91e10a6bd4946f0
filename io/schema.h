#ifndef BEZMAP_IO_SCHEMA_H_
#define BEZMAP_IO_SCHEMA_H_

#include <cstdint>
#include <string>
#include <vector>

#include "core/data/coding.h"
#include "core/data/dataset.h"
#include "io/labels.h"

namespace bezmap {

// What a regression makes of a file's columns. A role that no column has is
// empty.
struct Schema {
  std::string target;
  std::string fold_column;
  std::string cv_group;
  std::string weight_column;
  std::string offset_column;
  bool drop_missing = false;
  bool has_classes = false;
  std::vector<Input> inputs;
  std::vector<std::string> classes;
};

// What users say about the columns of a new problem's file, by name.
struct ColumnChoices {
  std::vector<std::string> excluded;
  // Text columns, whatever they look like.
  std::vector<std::string> categorical;
  // Columns of more than two levels get no reference level.
  bool all_levels = false;
};

// What a file is read for.
enum class Purpose {
  kNewProblem,  // Finds the inputs and classes, and respells the roles' names.
  kTraining,    // With the schema's inputs and classes.
  kPrediction,  // The same, with no target, weights or units.
};

// The rows of a file of any kind.
struct FileRows {
  Dataset data;    // Without folds.
  Labels classes;  // A binomial target.
  Labels units;    // The fold column or the cv group, if there is one.
  std::vector<int64_t> lines;
};

}  // namespace bezmap

#endif  // BEZMAP_IO_SCHEMA_H_
